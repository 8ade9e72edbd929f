-- +goose Up

-- The keys that a round's rules take if they name no standard host. It is NULL until they are known.
-- Earlier rounds get none, and go on billing the seconds that each host measures.
ALTER TABLE rounds ADD standard jsonb DEFAULT '{}';
ALTER TABLE rounds ALTER standard DROP DEFAULT;

CREATE OR REPLACE VIEW round_details AS
SELECT r.name, v.amendment, v.amendment = r.amendment AS in_force,
    (to_jsonb(r) - 'created_settings') || to_jsonb(v) || CASE WHEN v.rules ? 'reference_speed' THEN '{}'
        ELSE jsonb_build_object('rules', coalesce(r.standard, '{}') || v.rules, 'awaits_standard', r.standard IS NULL) END AS detail
FROM rounds r JOIN round_versions v ON v.round = r.name;

ALTER TABLE hosts
    ADD cpu    text NOT NULL DEFAULT '',
    ADD memory bigint NOT NULL DEFAULT 0,
    ADD speed  float8 NOT NULL DEFAULT 0;
