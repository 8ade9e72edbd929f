-- name: CountPredictions
SELECT count(size), coalesce(sum(size), 0) AS bytes FROM (
    SELECT coalesce(octet_length(p.data), o.size) AS size
    FROM predictions p LEFT JOIN objects o ON o.kind = 'predictions' AND o.name = encode(p.sha256, 'hex') AND o.due IS NULL
    WHERE p.sha256 IN (SELECT x.prediction FROM results x JOIN gradings g ON g.id = x.grading WHERE g.round = @round)) stored;

-- name: PredictionObjects
-- A whole prediction comes before its final layer.
SELECT DISTINCT ON (name) kind, name, size, coalesce(checksum, name) AS checksum FROM objects
WHERE (kind = 'predictions' OR kind = 'final-layers' AND @final_layers) AND name = ANY (@names) AND due IS NULL ORDER BY name, kind DESC;

-- name: ReleasePrediction
UPDATE objects SET due = now()
WHERE kind = 'predictions' AND name = @name AND due IS NULL AND (SELECT stored_at FROM predictions WHERE sha256 = decode(@name, 'hex')) < @since;

-- name: UnwantedPredictions
SELECT x.prediction AS sha256, max((v.rules->'width')::int) AS width
FROM results x JOIN gradings g ON g.id = x.grading JOIN round_versions v USING (round, amendment) JOIN submissions s ON s.id = g.submission
WHERE x.prediction IS NOT NULL
GROUP BY 1 HAVING bool_and(s.round = @round AND s.submitted_at < @sent_before AND s.id NOT IN (SELECT unnest(@except::text[])));

-- name: CutPredictions
WITH whole AS (
    SELECT sha256, octet_length(data) AS size, width
    FROM predictions JOIN unnest(@sums::bytea[], @widths::int[]) AS unwanted (sha256, width) USING (sha256)
    WHERE stored_at < @since AND data IS NOT NULL FOR UPDATE OF predictions SKIP LOCKED),
cut AS (UPDATE predictions p SET final_layer = substring(data FROM size - 4 * width + 1), data = NULL FROM whole WHERE p.sha256 = whole.sha256)
SELECT count(*), coalesce(sum(size), 0) AS bytes FROM whole;

-- name: LackingPredictions
SELECT submission FROM gradings g WHERE id = ANY (@gradings) AND EXISTS (
    SELECT FROM results x WHERE x.grading = g.id AND reason = 'ok' AND NOT EXISTS (SELECT FROM predictions WHERE sha256 = x.prediction))
ORDER BY 1;
