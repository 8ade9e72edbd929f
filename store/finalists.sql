-- name: Finalists
SELECT f.source, s.id AS submission, p.name AS participant, s.submitted_at, f.places, f.precedence, f.fixed_at,
    coalesce(s.disqualification->>'since', s.disqualification->>'at')::timestamptz AS disqualified_since,
    s.disqualification IS NOT NULL OR s.withdrawal IS NOT NULL OR s.late AS barred
FROM participants p JOIN submissions s ON s.participant = p.id JOIN finalists f ON f.submission = s.id
WHERE f.final = @final AND @participant IN ('', p.name);

-- name: DeleteFinalists
DELETE FROM finalists f USING participants p JOIN submissions s ON s.participant = p.id
WHERE f.submission = s.id AND f.final = @final AND @participant IN ('', p.name);

-- name: AddFinalist
INSERT INTO finalists VALUES (@final, @source, @submission, @places, @precedence, @fixed_at);

-- name: FinalsOf
SELECT d.detail FROM rounds r JOIN round_details d USING (name, amendment)
WHERE r.final AND r.name <> @source AND r.name IN (SELECT to_round FROM rescores WHERE from_round = @source AND applied_at IS NOT NULL);
