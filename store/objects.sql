-- name: BucketFacts
SELECT id::text, url, EXISTS (SELECT FROM objects) AS in_use,
    ARRAY(SELECT DISTINCT bucket FROM hosts WHERE seen_at + lease > now()) AS of_hosts
FROM bucket;

-- name: SetBucketURL
UPDATE bucket SET url = @url WHERE url <> @url;

-- name: ExpectObject
INSERT INTO objects AS o (kind, name, size, checksum, due) VALUES (@kind, @name, @size, nullif(@checksum, ''), now() + @within::interval)
ON CONFLICT (kind, name) DO UPDATE SET size = excluded.size, checksum = excluded.checksum,
    due = CASE WHEN o.due IS NOT NULL THEN excluded.due END,
    id = CASE WHEN o.due <= clock_timestamp() THEN excluded.id ELSE o.id END
RETURNING id;

-- name: KeepObject
UPDATE objects SET due = NULL WHERE kind = @kind AND name = @name AND id = @id AND (due IS NULL OR due > clock_timestamp()) RETURNING true;

-- name: TakeDueObjects
DELETE FROM objects WHERE (kind, name) IN (
    SELECT kind, name FROM objects o
    WHERE due <= now() AND NOT (kind = 'shared' AND (EXISTS (SELECT FROM mlps WHERE weights = o.name) OR name IN (SELECT sha256 FROM images)))
    LIMIT @limit FOR UPDATE SKIP LOCKED)
RETURNING kind, name;

-- name: UnmovedArchives
SELECT 'archives' AS kind, archive AS name, archive_size(archive) AS size FROM archive_chunks WHERE position = 0 AND archive > @after ORDER BY archive LIMIT @limit;

-- name: DeleteChunks
DELETE FROM archive_chunks WHERE archive = @name;

-- name: UnmovedPredictions
SELECT 'predictions' AS kind, encode(sha256, 'hex') AS name, octet_length(data) AS size FROM predictions
WHERE sha256 > decode(@after, 'hex') AND data IS NOT NULL ORDER BY sha256 LIMIT @limit;

-- name: UnmovedFinalLayers
SELECT 'final-layers' AS kind, encode(sha256, 'hex') AS name, octet_length(final_layer) AS size FROM predictions
WHERE sha256 > decode(@after, 'hex') AND final_layer IS NOT NULL ORDER BY sha256 LIMIT @limit;

-- name: PredictionData
SELECT CASE WHEN @final_layer THEN final_layer ELSE data END FROM predictions WHERE sha256 = decode(@name, 'hex');

-- name: DeletePredictionData
UPDATE predictions SET data = NULL WHERE sha256 = decode(@name, 'hex') AND data IS NOT NULL;

-- name: DeleteFinalLayer
UPDATE predictions SET final_layer = NULL WHERE sha256 = decode(@name, 'hex') AND final_layer IS NOT NULL;
