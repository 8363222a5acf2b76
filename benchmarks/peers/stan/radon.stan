data { int N; int J; int K; array[N] int group; matrix[N, K] X; vector[N] y; }
transformed data { array[N] int g; for (n in 1:N) g[n] = group[n] + 1; }
parameters { real mu; real<lower=0> tau; vector[J] z; vector[K] b; real<lower=0> sigma; }
model {
  mu ~ normal(0, 5); tau ~ std_normal(); z ~ std_normal(); b ~ normal(0, 2); sigma ~ std_normal();
  vector[J] a = mu + tau * z;
  y ~ normal(a[g] + X * b, sigma);
}
