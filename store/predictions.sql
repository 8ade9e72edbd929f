-- name: CountPredictions
SELECT count(data), coalesce(sum(octet_length(data)), 0) AS bytes FROM predictions
WHERE sha256 IN (SELECT x.prediction FROM results x JOIN gradings g ON g.id = x.grading WHERE g.round = @round);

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
