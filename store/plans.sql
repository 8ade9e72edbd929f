-- name: Unplanned :index
SELECT g.id AS grading, g.submission, old.id AS source, old.failure, (SELECT storage = 'dropped' FROM submissions WHERE id = g.submission) AS archive_dropped,
    coalesce((SELECT NOT reuse FROM rescores WHERE id = g.rescore), false) AS must_run,
    (SELECT detail FROM round_details WHERE name = old.round AND amendment = old.amendment) AS "from",
    (SELECT detail FROM round_details WHERE name = g.round AND amendment = g.amendment) AS "to"
FROM (
    SELECT * FROM gradings g WHERE unplanned AND ended_at IS NULL AND (SELECT ended_at FROM gradings WHERE id = g.source) IS NOT NULL
    ORDER BY id LIMIT @limit) g
JOIN gradings old ON old.id = g.source ORDER BY g.id;

-- name: MarkPlanned
UPDATE gradings g SET unplanned = false, reused = @reused WHERE id = @grading AND unplanned AND ended_at IS NULL
RETURNING (SELECT max(turn) FROM shards WHERE grading = g.source AND state = 'cancelled' AND class = 'live' AND g.current);

-- name: ReuseShard
WITH done AS (UPDATE shards SET state = 'done', reused = true, attempt = 1, progress = count WHERE grading = @grading AND first = @first RETURNING id)
INSERT INTO attempts (shard, number, host, ended_at, ending, cause, detail) SELECT id, 1, @host, now(), 'done', @note, @detail FROM done;

-- name: DoneShards
SELECT h.first, a.host, a.detail - 'discarded' AS detail FROM shards h JOIN attempts a ON a.shard = h.id AND a.number = h.attempt
WHERE h.grading = @grading AND a.ending = 'done' ORDER BY h.first;

-- name: ResultsWithPredictions
SELECT position, coalesce(encode(prediction, 'hex'), ''),
    (SELECT coalesce(data, CASE WHEN @final_layers THEN final_layer END) FROM predictions WHERE sha256 = prediction AND (@passed_too OR reason <> 'ok'))
FROM results WHERE grading = @grading ORDER BY position;
