-- name: AddAuditEntry
INSERT INTO audit (who, action, subject, detail, why) VALUES (@who, @action, @subject, @detail, @why);

-- name: Audit
SELECT at, who, action, subject, detail, why FROM audit
WHERE @who IN ('', who) AND starts_with(action, @action) AND strpos(lower(concat_ws(' ', subject, detail, why)), lower(@about)) > 0
ORDER BY id DESC OFFSET @offset LIMIT @limit;

-- name: ForgetNominations
DELETE FROM audit WHERE action IN ('nominate', 'nominate remove') AND subject = @submission AND who = @who;
