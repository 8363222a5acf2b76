data { int N; int K; matrix[N, K] X; vector[N] y; vector[N] censored; }
transformed data { vector[N] log_y = log(y); vector[N] event = 1 - censored; real events = sum(event); }
parameters { real a; vector[K] b; real<lower=0> shape; }
model {
  a ~ normal(0, 5); b ~ normal(0, 2); shape ~ lognormal(0, 1);
  vector[N] log_hazard = shape * (log_y - a - X * b);
  target += events * log(shape) + dot_product(event, log_hazard) - sum(exp(log_hazard));
}
