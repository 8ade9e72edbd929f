-- name: SpanOfSuite
SELECT position, name, seed, weights, truth, final_truth, avg_variance FROM suite(@round) WHERE position >= @first ORDER BY position LIMIT @count;

-- name: AddTruth
INSERT INTO truths (bake, position, truth, final_truth, avg_variance, sampling)
VALUES (@bake, @position, @truth, @final_truth, @avg_variance, @sampling) ON CONFLICT DO NOTHING;

-- name: Weights
SELECT DISTINCT weights FROM mlps;

-- name: LiveWeights
SELECT m.round, m.sealed, m.weights
FROM round_details d CROSS JOIN LATERAL suite(d.detail) m JOIN rounds r ON r.name = m.round
WHERE d.in_force AND (NOT r.unsealed AND (r.final OR coalesce(r.closes_at > now(), true)) OR EXISTS (SELECT FROM gradings WHERE round = r.name AND ended_at IS NULL))
ORDER BY m.round;
