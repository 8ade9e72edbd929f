-- name: DeleteStandings
DELETE FROM standings WHERE round = @round;

-- name: DeleteStanding
DELETE FROM standings WHERE round = @round AND participant = (SELECT id FROM participants WHERE name = @participant);

-- name: AddStandings
INSERT INTO standings (round, participant, grading, score, submitted_at)
SELECT g.round, s.participant, g.id, CASE WHEN r.unsealed OR r.final THEN g.full_score ELSE g.public_score END, s.submitted_at
FROM gradings g JOIN submissions s ON s.id = g.submission JOIN rounds r ON r.name = g.round WHERE g.id = ANY (@gradings);

-- name: Variances
SELECT avg_variance FROM suite(@round) ORDER BY position;

-- name: Standings
SELECT (SELECT detail FROM grading_details WHERE id = best.grading) AS grading, best.rank, best.score,
    (SELECT tie_scores FROM gradings WHERE id = best.grading), (SELECT prize FROM participants WHERE id = best.participant),
    ARRAY(SELECT position FROM results WHERE grading = best.grading ORDER BY position) AS positions,
    ARRAY(SELECT score FROM results WHERE grading = best.grading ORDER BY position) AS scores
FROM (
    SELECT grading, participant, score, submitted_at, rank() OVER (ORDER BY score),
        (SELECT name FROM participants WHERE id = participant) COLLATE "C" AS name
    FROM standings WHERE round = @round ORDER BY score, submitted_at, name OFFSET @offset LIMIT @limit) best
ORDER BY best.score, best.submitted_at, best.name;

-- name: StandingsVersion
-- A grading's scores change only as to which of them count.
SELECT md5(ARRAY(
    SELECT (s.grading, p.name, p.prize) FROM standings s JOIN participants p ON p.id = s.participant WHERE s.round = @round ORDER BY s.grading
    )::text || ties) || unsealed
FROM rounds WHERE name = @round;

-- name: Lines
SELECT best.grading, ARRAY(SELECT score FROM results WHERE grading = best.grading AND best.grading <> ALL (@known) ORDER BY position) AS scores
FROM standings best JOIN participants p ON p.id = best.participant
WHERE best.round = @round ORDER BY best.score, best.submitted_at, p.name COLLATE "C";

-- name: LastPublication
SELECT digest, content, replaces, board FROM publications WHERE round = @round ORDER BY id DESC LIMIT 1;

-- name: AddPublication
INSERT INTO publications (round, digest, content, replaces, board) VALUES (@round, @digest, @content, @replaces, @board);
