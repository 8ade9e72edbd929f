-- name: Matches
SELECT was.position AS old, m.position AS new, coalesce(m.name, '') AS name,
    coalesce((was.truth, was.final_truth) = (m.truth, m.final_truth), true) AS same_truth
FROM suite(@from) was FULL JOIN suite(@to) m USING (weights) ORDER BY m.position;

-- name: ChangedResults
-- OFFSET 0 makes the planner take one grading at a time.
SELECT g.submission, pair.* FROM (SELECT * FROM gradings WHERE rescore = @rescore ORDER BY id OFFSET 0) g CROSS JOIN LATERAL (
    SELECT new.position,
        old.reason, old.flops, coalesce(old.compute, (old.detail->'compute')::float8), old.final_mse, old.score,
        new.reason, new.flops, coalesce(new.compute, (new.detail->'compute')::float8), new.final_mse, new.score
    FROM unnest(@olds::int[], @news::int[]) AS m (was, now)
    JOIN (SELECT * FROM results WHERE grading = g.source OFFSET 0) old ON old.position = m.was
    JOIN (SELECT * FROM results WHERE grading = g.id OFFSET 0) new ON new.position = m.now
    WHERE (old.reason, old.flops, old.score) <> (new.reason, new.flops, new.score) ORDER BY m.now) pair;

-- name: Work
SELECT (SELECT coalesce(sum(reused), 0) FROM gradings WHERE rescore = @rescore) AS reused, coalesce(sum(h.count), 0) AS rerun
FROM gradings g JOIN shards h ON h.grading = g.id
WHERE g.rescore = @rescore AND NOT h.reused AND (h.state <> 'cancelled' OR h.attempt > 0);
