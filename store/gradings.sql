-- name: GradingsOfSubmission
SELECT (SELECT detail FROM grading_details WHERE id = g.id) FROM gradings g JOIN rounds r ON r.name = g.round
WHERE g.submission = @submission AND (@unapplied OR (@hidden OR NOT r.hidden) AND (r.unsealed OR NOT r.final) AND NOT g.rerun
    AND (g.rescore IS NULL OR (SELECT state FROM rescores WHERE id = g.rescore) IN ('applied', 'reverted')))
ORDER BY g.id DESC;

-- name: Undecided
SELECT EXISTS (SELECT FROM findings WHERE grading = @grading AND NOT decided);

-- name: Results
SELECT x.position, m.sampling FROM results x JOIN suite(@round) m USING (position) WHERE x.grading = @grading ORDER BY x.position;

-- name: CountAhead :index
-- It counts each grading by its first shard, and gives NULL for one that has no turn.
SELECT (
    SELECT (SELECT count(*) FROM (
        SELECT FROM shards o
        WHERE o.state = 'waiting' AND NOT o.blocked AND o.cores = mine.cores AND o.sealed = mine.sealed AND o.class = mine.class
            AND (o.turn, o.followed, o.id) < (mine.turn, mine.followed, mine.id) AND o.first = (SELECT min(first) FROM shards WHERE grading = o.grading)
        LIMIT @limit) ahead)
    FROM shards mine WHERE mine.grading = @grading AND mine.class <> 'rescore' ORDER BY mine.first LIMIT 1);

-- name: Grading
SELECT detail FROM grading_details WHERE id = @id;

-- name: OwnGrading
SELECT (SELECT detail FROM grading_details WHERE id = g.id) FROM submissions s JOIN gradings g ON g.submission = s.id AND g.round = s.round
WHERE s.id = @submission AND (g.current OR s.trial);

-- name: Find :index
-- One of the two halves is empty. Each has an index that gives its order.
SELECT (SELECT detail FROM grading_details WHERE id = picked.id) FROM (
    SELECT g.id FROM (
        (SELECT * FROM submissions WHERE @participant = '' ORDER BY submitted_at DESC)
        UNION ALL
        (SELECT * FROM submissions WHERE participant = (SELECT id FROM participants WHERE name = @participant) ORDER BY submitted_at DESC)) s
    JOIN gradings g ON g.submission = s.id JOIN rounds r ON r.name = g.round
    WHERE (g.current OR @trials AND s.trial) AND @round IN ('', g.round) AND @status IN ('', g.state)
        AND (@hidden OR NOT r.hidden) AND (@finals OR r.unsealed OR NOT r.final)
        AND (s.trial OR NOT @only_trials) AND (s.withdrawal IS NOT NULL OR NOT @only_withdrawn) AND (s.nominated OR NOT @only_nominated)
        AND s.submitted_at >= coalesce(@since::timestamptz, '-infinity') AND s.submitted_at < coalesce(@until::timestamptz, 'infinity')
    ORDER BY s.submitted_at DESC, g.id DESC OFFSET @offset LIMIT @limit) picked;

-- name: Imports
SELECT (SELECT detail FROM grading_details WHERE id = g.id) FROM gradings g JOIN submissions s ON s.id = g.submission
WHERE g.round = @round AND g.current AND s.imported ORDER BY g.id;
