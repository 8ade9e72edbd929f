-- name: ShareLock
SELECT pg_advisory_xact_lock_shared(@key);

-- name: AllowIdling
SELECT set_config('idle_in_transaction_session_timeout', '0', true), set_config('statement_timeout', '0', true);

-- name: Layout
-- The tables that are left out describe the hosts and the bucket, and not the contest.
SELECT (SELECT max(version_id) FROM goose_db_version) AS schema,
    ARRAY(SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema() AND pg_has_role(tableowner, 'USAGE')
        AND tablename NOT IN ('goose_db_version', 'hosts', 'drains', 'uploads', 'images', 'bucket', 'objects') ORDER BY 1) AS tables,
    (SELECT jsonb_object_agg(sequencename, last_value) FROM pg_sequences
        WHERE schemaname = current_schema() AND last_value IS NOT NULL AND sequencename <> 'objects_id_seq') AS sequences;

-- name: KeptObjects
SELECT kind, name, size, coalesce(checksum, name) AS checksum FROM objects
WHERE due IS NULL AND (kind, name) > (@kind, @name) ORDER BY kind, name LIMIT @limit;

-- name: IsBlank
SELECT NOT (EXISTS (SELECT FROM rounds) OR EXISTS (SELECT FROM participants) OR EXISTS (SELECT FROM tokens) OR EXISTS (SELECT FROM runtimes));

-- name: ForeignKeys
SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) AS drop,
    format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) AS add
FROM pg_constraint WHERE contype = 'f' AND connamespace = current_schema()::regnamespace;

-- name: SetSequence
SELECT setval(quote_ident(@name), @value);

-- name: SetPredictionData
UPDATE predictions SET data = CASE WHEN @final_layer THEN data ELSE @data END, final_layer = CASE WHEN @final_layer THEN @data ELSE final_layer END
WHERE sha256 = decode(@name, 'hex');

-- name: EndLeases
UPDATE shards SET lease = '0' WHERE state = 'running';
