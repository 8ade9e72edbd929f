-- name: UnreadSources
SELECT submission, archive FROM compared_sources WHERE prints IS NULL ORDER BY submitted_at;

-- name: SetFingerprints
-- The lock keeps the submission from being erased in between.
INSERT INTO fingerprints SELECT id, @archive, @prints, @cut FROM submissions WHERE id = @submission FOR KEY SHARE
ON CONFLICT (submission) DO UPDATE SET archive = @archive, prints = @prints, cut = @cut;

-- name: SourceIsCut
SELECT EXISTS (SELECT FROM fingerprints WHERE submission = @submission AND cut);

-- name: ComparisonDigests
SELECT coalesce((SELECT digest FROM last_comparison), '') AS stored,
    md5(coalesce(string_agg(concat_ws(' ', submission, participant, archive), ' ' ORDER BY submitted_at, submission), '')) AS present
FROM compared_sources WHERE prints IS NOT NULL;

-- name: Fingerprints
SELECT submission, participant, prints FROM compared_sources WHERE prints IS NOT NULL ORDER BY submitted_at, submission;

-- name: DeleteMatches
DELETE FROM matches;

-- name: AddMatches
-- A submission may have been erased since it was compared.
INSERT INTO matches SELECT m.* FROM jsonb_populate_recordset(NULL::matches, @matches) m
JOIN submissions s ON s.id = m.submission JOIN submissions o ON o.id = m.other;

-- name: SetLastComparison
INSERT INTO last_comparison (digest, common) VALUES (@digest, @common) ON CONFLICT (only_row) DO UPDATE SET digest = @digest, common = @common;

-- name: CommonFingerprints
SELECT coalesce((SELECT common FROM last_comparison), '');

-- name: MatchedCases
-- A submission stands as it does in the round where it ranks best. Equal archives of one round are listed as copies.
WITH best AS MATERIALIZED (
    SELECT DISTINCT ON (c.submission) c.* FROM cases c JOIN gradings g ON g.id = c.grading
    WHERE g.current AND c.submission IN (SELECT submission FROM matches) ORDER BY c.submission, c.rank, c.grading)
SELECT c.*, m.other, m.shared, m.size, m.other_size, p.name AS other_participant, o.round AS other_round
FROM matches m JOIN best c USING (submission) JOIN submissions s ON s.id = m.submission JOIN submissions o ON o.id = m.other
JOIN participants p ON p.id = o.participant
WHERE (cardinality(@submissions::text[]) = 0 OR m.submission = ANY (@submissions) OR m.other = ANY (@submissions))
    AND s.participant <> o.participant AND (s.archive, s.round) <> (o.archive, o.round)
ORDER BY c.rank, m.shared DESC, m.other_size, s.submitted_at, m.submission, m.other;
