data { int K; }
parameters { vector[K] x; }
model { x ~ std_normal(); }
