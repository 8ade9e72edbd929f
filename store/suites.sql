-- name: SpanOfSuite
SELECT position, name, seed, weights, truth, final_truth, avg_variance FROM suite(@round) WHERE position >= @first ORDER BY position LIMIT @count;

-- name: AddTruth
INSERT INTO truths (bake, position, truth, final_truth, avg_variance, sampling)
VALUES (@bake, @position, @truth, @final_truth, @avg_variance, @sampling) ON CONFLICT DO NOTHING;

-- name: Weights
SELECT DISTINCT weights FROM mlps;
