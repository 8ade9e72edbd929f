-- name: AddRerun
INSERT INTO gradings (submission, round, amendment, current, source, rerun)
SELECT submission, round, amendment, false, id, true FROM gradings WHERE id = @source RETURNING id;

-- name: LatestReruns
SELECT DISTINCT ON (round) id FROM gradings WHERE submission = @submission AND rerun ORDER BY round, id DESC;

-- name: UnfinishedRerun
SELECT coalesce(max(id), 0) FROM gradings WHERE source = @source AND rerun AND ended_at IS NULL;

-- name: LacksPredictionHashes
SELECT EXISTS (SELECT FROM results WHERE grading = @grading AND reason = 'ok' AND prediction IS NULL);

-- name: Rerun
SELECT (SELECT detail FROM grading_details WHERE id = g.source) AS first, (SELECT detail FROM grading_details WHERE id = g.id) AS again,
    (SELECT full_score FROM gradings WHERE id = g.source) AS first_score, g.full_score AS again_score
FROM gradings g WHERE g.id = @grading AND g.rerun;

-- name: RepeatedResults
SELECT a.position, a.reason AS first_reason, b.reason AS again_reason,
    a.prediction IS NOT NULL AS predicted, a.prediction IS NOT DISTINCT FROM b.prediction AS same,
    CASE WHEN a.prediction <> b.prediction THEN encode(a.prediction, 'hex') ELSE '' END AS first_sum,
    CASE WHEN a.prediction <> b.prediction THEN encode(b.prediction, 'hex') ELSE '' END AS again_sum,
    (SELECT coalesce(data, final_layer) FROM predictions WHERE sha256 = a.prediction AND a.prediction <> b.prediction) AS first,
    (SELECT coalesce(data, final_layer) FROM predictions WHERE sha256 = b.prediction AND a.prediction <> b.prediction) AS again
FROM results a JOIN results b USING (position) WHERE a.grading = @first AND b.grading = @again ORDER BY position;
