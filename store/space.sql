-- name: SpaceOfRounds
SELECT r.name AS round,
    (SELECT jsonb_build_object('count', count(*), 'bytes', coalesce(sum(archive_size(archive)), 0))
        FROM (SELECT DISTINCT archive FROM submissions WHERE round = r.name AND storage <> 'dropped') kept) AS archives,
    (SELECT jsonb_build_object('count', count(*), 'bytes', count(*) * 4 * (v.rules->'depth')::bigint * (v.rules->'width')::bigint * (v.rules->'width')::bigint)
        FROM mlps WHERE round = r.name) AS weights
FROM rounds r JOIN round_versions v ON v.round = r.name AND v.amendment = r.amendment ORDER BY r.created_at, r.name;

-- name: SpaceOfPlaces
SELECT pg_database_size(current_database()) AS database_bytes,
    (SELECT coalesce(sum(octet_length(data)), 0) FROM archive_chunks)
        + (SELECT coalesce(sum(coalesce(octet_length(data), 0) + coalesce(octet_length(final_layer), 0)), 0) FROM predictions) AS files_in_database_bytes,
    (SELECT url FROM bucket WHERE EXISTS (SELECT FROM objects)) AS bucket,
    (SELECT coalesce(sum(size), 0) FROM objects) AS bucket_bytes;

-- name: OldArchives
SELECT s.id AS submission,
    s.disqualification IS NOT NULL OR EXISTS (SELECT FROM findings WHERE submission = s.id AND NOT decided)
        OR EXISTS (SELECT FROM matches WHERE submission = s.id) OR EXISTS (SELECT FROM matches WHERE other = s.id)
        OR NOT s.trial AND NOT EXISTS (SELECT FROM fingerprints WHERE submission = s.id AND archive = s.archive) AS evidence,
    EXISTS (SELECT FROM gradings g WHERE g.submission = s.id
        AND (g.ended_at IS NULL OR g.round <> s.round AND g.current OR g.rescore IN (SELECT id FROM rescores WHERE state = 'open'))) AS in_use
FROM submissions s WHERE s.round = @round AND s.submitted_at < @before AND s.storage <> 'dropped';
