-- name: Rounds
SELECT d.detail FROM rounds r JOIN round_details d USING (name, amendment) ORDER BY r.created_at;

-- name: Round
SELECT detail FROM round_details WHERE name = @name AND in_force;

-- name: RoundVersion
SELECT detail FROM round_details WHERE name = @name AND amendment = @amendment;

-- name: Amendments
SELECT x.id,
    (SELECT detail FROM round_details WHERE name = x.to_round AND amendment = x.from_amendment),
    (SELECT detail FROM round_details WHERE name = x.to_round AND amendment = x.id),
    x.why, x.applied_at, x.reverted_at
FROM rescores x WHERE x.to_round = @round AND x.to_amendment = x.id AND x.applied_at IS NOT NULL ORDER BY x.applied_at;

-- name: Origin
SELECT suite, created_settings AS settings FROM rounds WHERE name = @round;

-- name: AddRound
WITH lane AS (INSERT INTO lanes (cores) VALUES (@cores) ON CONFLICT DO NOTHING)
INSERT INTO rounds (name, cores, suite, final, created_settings) VALUES (@name, @cores, @suite, @final, @settings);

-- name: AddMLP
INSERT INTO mlps (round, position, sealed, name, seed, weights, truth, final_truth, avg_variance, sampling)
VALUES (@round, @position, @sealed, @name, @seed, @weights, @truth, @final_truth, @avg_variance, @sampling);

-- name: AddVersion
INSERT INTO round_versions (round, amendment, rules, dataset, public, sealed, extensions)
VALUES (@name, @amendment, @rules, @dataset, @public, @sealed, @extensions);

-- name: UpdateRound
UPDATE rounds SET amendment = @amendment, closes_at = @closes_at, nominations = @nominations, daily_quota = @daily_quota, daily_trials = @daily_trials,
    opens_at = @opens_at, nominations_close_at = @nominations_close_at, ties = coalesce(@ties::jsonb, '[]'),
    hidden = @hidden, public_truth = @public_truth, unsealed = @unsealed,
    unsealed_at = CASE WHEN @unsealed AND NOT unsealed THEN clock_timestamp() ELSE unsealed_at END
WHERE name = @name;

-- name: Overlaps
-- An extension that was cancelled leaves its MLPs behind, but they are no round's.
WITH given_up AS (
    SELECT v.round, (e->>'first_mlp')::int AS first, (e->>'mlps')::int AS count
    FROM round_versions v LEFT JOIN rescores r ON r.id = v.amendment, jsonb_path_query(v.extensions, '$[*]') e
    GROUP BY 1, 2, 3 HAVING bool_and(r.state IS NOT DISTINCT FROM 'cancelled')),
used AS (
    SELECT round, position, sealed, weights FROM mlps m
    WHERE NOT EXISTS (SELECT FROM given_up g WHERE g.round = m.round AND m.position >= g.first AND m.position < g.first + g.count))
SELECT own.round, other.round AS other, other.sealed AS sealed_in_other, count(DISTINCT own.position) AS mlps
FROM used own JOIN used other USING (weights)
WHERE @round IN (own.round, other.round) AND own.round <> other.round AND own.sealed GROUP BY 1, 2, 3 ORDER BY 1, 2, 3;

-- name: SetStandard
WITH changed AS (
    UPDATE rounds SET standard = jsonb_strip_nulls(jsonb_build_object('reference_speed', @speed::float8,
        'reference_varied', nullif(@varied::float8, 0), 'reference_gflops', nullif(@gflops::float8, 0)))
    WHERE name = @name AND (standard IS NULL OR @replace AND (standard->>'reference_speed')::float8 <> @speed)
        AND EXISTS (SELECT FROM round_versions WHERE round = @name AND NOT rules ? 'reference_speed')
    RETURNING name)
SELECT EXISTS (SELECT FROM changed);

-- name: NextPosition
SELECT max(position) + 1 FROM mlps WHERE round = @round;
