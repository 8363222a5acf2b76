data { int N; vector[N] x; vector[N] y; }
parameters { vector[2] b; real<lower=0> sigma; }
model {
  sigma ~ cauchy(0, 2.5);
  y ~ normal(b[1] + b[2] * x, sigma);
}
