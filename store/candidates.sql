-- name: Candidates
SELECT * FROM candidates WHERE round = @round;

-- name: CandidatesOf
SELECT * FROM candidates WHERE submission = ANY (@submissions);

-- name: LaterCandidates :index
SELECT * FROM candidates
WHERE round || '' = @round AND submission = ANY (@submissions::text[] || ARRAY(SELECT submission FROM gradings WHERE id > @since AND round || '' = @round));

-- name: Entries
SELECT * FROM candidates WHERE current AND round = @round;

-- name: EntriesOf :index
-- Only the participant's index is short. The empty text keeps the planner off the round's.
SELECT * FROM candidates WHERE current AND round || '' = @round AND participant = @participant;

-- name: Entry
SELECT * FROM candidates WHERE current AND grading = @grading;

-- name: SetCurrent
UPDATE gradings SET current = @current WHERE id = ANY (@gradings);

-- name: AddSuccessors
INSERT INTO gradings (submission, round, amendment, current, basis, source, unplanned)
SELECT submission, round, @amendment, true, basis, CASE WHEN unplanned THEN source ELSE id END, true
FROM gradings WHERE id = ANY (@gradings) ORDER BY id;
