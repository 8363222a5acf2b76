data { int N; int J; int K; array[N] int group; matrix[N, K] X; array[N] int y; }
transformed data { array[N] int g; for (n in 1:N) g[n] = group[n] + 1; }
parameters { real mu; real<lower=0> tau; vector[J] z; vector[K] b; }
model {
  mu ~ normal(0, 5); tau ~ std_normal(); z ~ std_normal(); b ~ normal(0, 2);
  vector[J] a = mu + tau * z;
  y ~ bernoulli_logit_glm(X, a[g], b);
}
