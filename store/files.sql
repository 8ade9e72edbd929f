-- name: AddChunk
INSERT INTO archive_chunks VALUES (@sha256, @position, @data) ON CONFLICT DO NOTHING;

-- name: Chunk
SELECT data FROM archive_chunks WHERE archive = @sha256 AND position = @position;

-- name: HasArchive
SELECT EXISTS (SELECT FROM archive_chunks WHERE archive = @sha256) OR EXISTS (SELECT FROM objects WHERE kind = 'archives' AND name = @sha256 AND due IS NULL);

-- name: Image
SELECT sha256 FROM images WHERE recipe = @recipe;

-- name: SetImage
INSERT INTO images VALUES (@recipe, @sha256) ON CONFLICT (recipe) DO UPDATE SET sha256 = @sha256;

-- name: AddRuntime
INSERT INTO runtimes VALUES (@version, @detail, @archive) ON CONFLICT DO NOTHING;

-- name: Runtimes
SELECT detail FROM runtimes ORDER BY detail->'added_at';

-- name: RuntimeArchive
SELECT archive FROM runtimes WHERE version = @version;
