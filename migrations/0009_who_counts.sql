-- +goose Up

-- Which grading counts follows from these columns, and from the order in which re-scores were applied.
ALTER TABLE gradings
    ADD basis bigint REFERENCES rescores, -- the re-score that it is in, or that the grading which it succeeds was in
    ADD stop  text CHECK (stop IN ('admin', 'held', 'obsolete')); -- why it is cancelled: a contest.Stop

WITH RECURSIVE line AS (
    SELECT id, rescore AS basis FROM gradings WHERE rescore IS NOT NULL
    UNION ALL
    SELECT g.id, line.basis FROM gradings g JOIN line ON g.replaced = line.id AND g.rescore IS NULL)
UPDATE gradings g SET basis = line.basis FROM line WHERE line.id = g.id;
CREATE INDEX ON gradings (basis) WHERE basis IS NOT NULL;
CREATE INDEX ON gradings (round);

-- A grading that is held keeps its scores.
ALTER TABLE gradings DROP CONSTRAINT gradings_check1, ADD CHECK (state <> 'graded' OR full_score IS NOT NULL);
UPDATE gradings SET public_score = (public->>'score_sum')::float8 / nullif((public->>'done')::int, 0),
    full_score = ((public->>'score_sum')::float8 + coalesce((sealed->>'score_sum')::float8, 0)) / ((public->>'done')::int + coalesce((sealed->>'done')::int, 0))
WHERE state = 'cancelled' AND (public->>'done')::int + coalesce((sealed->>'done')::int, 0) > 0;

UPDATE gradings g SET stop = CASE
    WHEN NOT (g.current OR s.trial
        OR EXISTS (SELECT FROM gradings later WHERE later.replaced = g.id AND (later.rescore IS NOT NULL OR g.full_score IS NOT NULL))
        OR s.disqualification IS NOT NULL AND EXISTS (SELECT FROM rescores WHERE id = g.rescore AND state = 'open')) THEN 'obsolete'
    WHEN g.full_score IS NOT NULL OR coalesce(s.disqualification, s.withdrawal) IS NOT NULL THEN 'held'
    ELSE 'admin' END
FROM submissions s WHERE s.id = g.submission AND g.state = 'cancelled';
ALTER TABLE gradings DROP replaced, ADD CHECK ((state = 'cancelled') = (stop IS NOT NULL));

UPDATE rescores x SET applied_at = coalesce((SELECT max(at) FROM audit WHERE action = 'rescore apply' AND subject = x.id::text), created_at)
WHERE applied_at IS NULL AND state IN ('applied', 'reverted');
ALTER TABLE rescores ADD effect jsonb; -- what applying it did, with no participant's name

ALTER TABLE submissions ADD late boolean NOT NULL DEFAULT false; -- the deadline was moved to before it was sent

-- Who may count in an unsealed final: each participant's first so many places that are not disqualified. The others are reserves.
CREATE TABLE finalists (
    final      text NOT NULL REFERENCES rounds,
    source     text NOT NULL REFERENCES rounds,
    submission text NOT NULL REFERENCES submissions ON DELETE CASCADE,
    places     int NOT NULL, -- 0 is any number
    precedence float8, -- the lowest comes first; NULL until the submission has a score in the source
    PRIMARY KEY (final, source, submission)
);
CREATE INDEX ON finalists (submission);

-- The source may have changed since a final was unsealed, so those that its leaderboard chose from go first.
INSERT INTO finalists
SELECT f.name, r.name, s.id, r.nominations, CASE
    WHEN ran.id = best.grading THEN -3
    WHEN ran.state = 'failed' OR ran.state = 'graded' AND ran.full_score >= best.score THEN -2
    WHEN s.nominated THEN -1
    WHEN r.nominations = 0 THEN 0
    ELSE coalesce(g.public_score, g.full_score) END
FROM rounds f
JOIN rounds r ON r.name <> f.name AND r.name IN (SELECT from_round FROM rescores WHERE to_round = f.name AND (state = 'applied'
    OR state = 'reverted' AND NOT EXISTS (SELECT FROM rescores WHERE to_round = f.name AND from_round <> f.name AND state = 'applied')))
JOIN gradings g ON g.round = r.name AND g.current
JOIN submissions s ON s.id = g.submission
LEFT JOIN gradings ran ON ran.submission = s.id AND ran.round = f.name AND ran.current
LEFT JOIN standings best ON best.round = f.name AND best.participant = s.participant
WHERE f.final AND f.unsealed AND (ran.id IS NOT NULL
    OR r.nominations > 0 AND s.submitted_at < f.unsealed_at AND g.state <> 'failed' AND g.stop IS DISTINCT FROM 'admin');

CREATE TABLE publications (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    round    text NOT NULL REFERENCES rounds,
    digest   text NOT NULL,
    content  text NOT NULL, -- a hash of all but what it replaces
    replaces text NOT NULL, -- a digest, or empty
    board    text NOT NULL DEFAULT '' -- the version of the leaderboard, if that is known
);
INSERT INTO publications (round, digest, content, replaces)
SELECT split_part(subject, ': ', 1), split_part(subject, ': ', 2), '', '' FROM audit WHERE action = 'publish' ORDER BY id;

-- A clearance names the findings that it covers. An earlier one covered the flags before it, and any likeness to an earlier entry.
UPDATE submissions s SET clearance = clearance || jsonb_build_object('covers', ARRAY(
    SELECT CASE WHEN suspect THEN 'suspects:' ELSE 'noise:' END || (extract(epoch FROM flagged_at) * 1e6)::bigint
    FROM gradings WHERE submission = s.id AND flagged AND flagged_at < (s.clearance->>'at')::timestamptz
    UNION
    SELECT 'copies:' || other.id FROM submissions other
    WHERE other.participant <> s.participant AND other.submitted_at <= s.submitted_at AND (other.archive = s.archive OR EXISTS (
        SELECT FROM gradings a JOIN results mine ON mine.grading = a.id AND mine.position < 3
        JOIN gradings b ON b.round = a.round AND b.current JOIN results theirs ON theirs.grading = b.id AND theirs.position = mine.position
        WHERE a.submission = s.id AND a.current AND b.submission = other.id AND theirs.prediction = mine.prediction))))
WHERE clearance IS NOT NULL;

-- A prediction that is dropped leaves its final layer, from which a result can be published.
ALTER TABLE predictions ALTER data DROP NOT NULL, ADD final_layer bytea;
