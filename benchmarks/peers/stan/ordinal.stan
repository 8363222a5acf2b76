data { int N; int K; matrix[N, K] X; array[N] int y; }
transformed data { array[N] int level; for (n in 1:N) level[n] = y[n] + 1; }
parameters { vector[K] b; ordered[4] cuts; }
model {
  b ~ normal(0, 2); cuts ~ normal(0, 3);
  level ~ ordered_logistic_glm(X, b, cuts);
}
