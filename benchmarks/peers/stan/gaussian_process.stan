data { int N; array[N] real x; vector[N] y; }
parameters { real<lower=0> rho; real<lower=0> alpha; real<lower=0> sigma; }
model {
  rho ~ gamma(4, 2); alpha ~ normal(0, 2); sigma ~ std_normal();
  matrix[N, N] L = cholesky_decompose(add_diag(gp_exp_quad_cov(x, alpha, rho), square(sigma)));
  y ~ multi_normal_cholesky(rep_vector(0, N), L);
}
