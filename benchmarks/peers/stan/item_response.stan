data { int N; int J; int K; array[N] int person; array[N] int item; array[N] int y; }
transformed data {
  array[N] int j; array[N] int k;
  for (n in 1:N) { j[n] = person[n] + 1; k[n] = item[n] + 1; }
}
parameters { vector[J] ability; vector[K] difficulty; vector<lower=0>[K] slope; }
model {
  ability ~ std_normal(); difficulty ~ normal(0, 2); slope ~ lognormal(0, 0.5);
  y ~ bernoulli_logit(slope[k] .* (ability[j] - difficulty[k]));
}
