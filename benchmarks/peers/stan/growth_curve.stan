data { int N; vector[N] x; vector[N] y; }
parameters { real<lower=0> top; real<lower=0> rate; real middle; real<lower=0> sigma; }
model {
  top ~ lognormal(1, 1); rate ~ lognormal(0, 1); middle ~ normal(5, 3); sigma ~ std_normal();
  y ~ normal(top * inv_logit(rate * (x - middle)), sigma);
}
