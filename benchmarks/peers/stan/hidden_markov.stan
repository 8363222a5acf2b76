// stanli has no hmm_marginal, so this is the scaled forward algorithm, written out for two states.
data { int N; int K; vector[N] y; }
parameters { array[K] simplex[K] P; positive_ordered[K] mu; }
model {
  vector[N] first = exp(-0.5 * square(y - mu[1]));
  vector[N] second = exp(-0.5 * square(y - mu[2]));
  vector[N] evidence;
  real in_first = 0.5;
  real gap = P[1, 1] - P[2, 1];
  for (n in 1:N) {
    real joint = in_first * first[n];
    evidence[n] = joint + (1 - in_first) * second[n];
    in_first = P[2, 1] + gap * joint / evidence[n];
  }
  mu ~ normal([3, 10]', 1);
  target += sum(log(evidence));
}
