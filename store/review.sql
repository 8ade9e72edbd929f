-- name: FlaggedCases
SELECT c.*, f.flagged_position, f.mlp_flag, f.failure_flag FROM cases c JOIN findings f USING (grading)
WHERE f.suspect = @suspect AND f.decided = @decided ORDER BY c.rank, c.score, c.grading OFFSET @offset LIMIT @limit;

-- name: CountFlagged
SELECT count(*) FILTER (WHERE f.suspect) AS suspect, count(*) FILTER (WHERE NOT f.suspect) AS other
FROM cases c JOIN findings f USING (grading) WHERE NOT f.decided;

-- name: Traces
SELECT c.*, s.archive, ARRAY(
    SELECT encode(prediction, 'hex') FROM (SELECT prediction FROM results WHERE grading = g.id ORDER BY position LIMIT @predictions) x
    WHERE prediction IS NOT NULL) AS predictions
FROM cases c JOIN gradings g ON g.id = c.grading JOIN submissions s ON s.id = c.submission
WHERE g.current AND c.round = @round AND g.failure->>'reason' IS DISTINCT FROM @invalid ORDER BY c.submitted_at, c.grading;

-- name: FlagsOf
SELECT g.submission, g.round, g.id AS grading, g.current, f.finding, f.failure_flag AS failure,
    (SELECT jsonb_agg(detail ORDER BY position) FROM results WHERE grading = g.id AND detail ? 'flag') AS results
FROM findings f JOIN gradings g ON g.id = f.grading WHERE f.submission = ANY (@submissions) ORDER BY g.current DESC, g.id DESC;
