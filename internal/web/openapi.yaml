openapi: 3.0.3
info:
  title: graderd
  version: "1"
  description: >-
    Uploads, reports and leaderboards of WhestBench rounds. Until a round is unsealed, every answer but an admin's
    view leaves out its sealed MLPs, apart from their count per reason. Times are in seconds.
servers: [{ url: /api/v1 }]
security: [{ token: [] }]

paths:
  /openapi.yaml:
    get:
      summary: This file
      security: []
      responses:
        "200": { description: The description of the API, content: { application/yaml: {} } }
        default: { $ref: "#/components/responses/Error" }
  /rounds:
    get:
      summary: List the rounds, oldest first
      description: Only an admin's token finds a hidden round, or a final that is still sealed.
      security: []
      parameters: [{ $ref: "#/components/parameters/view" }, { $ref: "#/components/parameters/offset" }, { $ref: "#/components/parameters/limit" }]
      responses:
        "200":
          description: A page of rounds
          content:
            application/json:
              schema:
                type: object
                required: [items, next_offset]
                properties:
                  items: { type: array, items: { $ref: "#/components/schemas/Round" } }
                  next_offset: { $ref: "#/components/schemas/NextOffset" }
        default: { $ref: "#/components/responses/Error" }
  /rounds/{name}:
    get:
      summary: Show a round
      security: []
      parameters: [{ $ref: "#/components/parameters/view" }, { $ref: "#/components/parameters/name" }]
      responses:
        "200": { description: The round, content: { application/json: { schema: { $ref: "#/components/schemas/Round" } } } }
        default: { $ref: "#/components/responses/Error" }
  /rounds/{name}/leaderboard:
    get:
      summary: Rank each participant's best submission
      security: []
      parameters: [{ $ref: "#/components/parameters/view" }, { $ref: "#/components/parameters/name" }, { $ref: "#/components/parameters/offset" }, { $ref: "#/components/parameters/limit" }]
      responses:
        "200": { description: A page of the leaderboard, content: { application/json: { schema: { $ref: "#/components/schemas/Leaderboard" } } } }
        default: { $ref: "#/components/responses/Error" }
  /rounds/{name}/amend:
    post:
      summary: Start the re-score that changes a round's rules, or drops MLPs (admins)
      description: Once it is applied, the round's page shows everyone why.
      parameters: [{ $ref: "#/components/parameters/name" }]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [why]
              properties:
                rules: { type: string, description: "A whole rulebook, as TOML." }
                drop: { type: array, items: { type: string }, description: "Splits, ranges such as full:7-9, or numbers in the round." }
                why: { $ref: "#/components/schemas/Why" }
      responses:
        "201": { $ref: "#/components/responses/Rescore" }
        default: { $ref: "#/components/responses/Error" }
  /rounds/{name}/predictions/drop:
    post:
      summary: Cut the predictions of old submissions down to their final layer (admins)
      description: Those of leaders and nominees are kept whole. Any entry can still be published.
      parameters: [{ $ref: "#/components/parameters/name" }]
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [before, why], properties: { before: { type: string, format: date-time }, why: { $ref: "#/components/schemas/Why" } } }
      responses:
        "200":
          description: What was deleted
          content: { application/json: { schema: { type: object, properties: { round: { type: string }, predictions: { type: integer }, bytes: { type: integer } } } } }
        default: { $ref: "#/components/responses/Error" }
  /rounds/{name}/imports:
    post:
      summary: Import one submission that was graded elsewhere (admins)
      description: The parameters are the cells of one row of `graderd import`. Sending the same again changes only its official score.
      parameters:
        - { $ref: "#/components/parameters/name" }
        - { name: id, in: query, required: true, schema: { type: string } }
        - { name: participant, in: query, required: true, schema: { type: string } }
        - { name: submitted_at, in: query, required: true, schema: { type: string } }
        - { name: official_score, in: query, schema: { type: number } }
        - { name: why, in: query, required: true, schema: { $ref: "#/components/schemas/Why" } }
      requestBody: { required: true, content: { application/gzip: { schema: { type: string, format: binary } } } }
      responses:
        "202": { description: It is stored and queued, content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } } }
        default: { $ref: "#/components/responses/Error" }
  /rounds/{name}/check:
    get:
      summary: List all that stands between a round and sound results (admins)
      description: Filling a final, unsealing and publishing refuse by the same list.
      parameters: [{ $ref: "#/components/parameters/name" }]
      responses:
        "200": { description: The problems, content: { application/json: { schema: { $ref: "#/components/schemas/Check" } } } }
        default: { $ref: "#/components/responses/Error" }
  /rounds/{name}/official:
    get:
      summary: Set imported submissions' scores beside the official ones, largest differences first (admins)
      parameters: [{ $ref: "#/components/parameters/name" }, { $ref: "#/components/parameters/offset" }, { $ref: "#/components/parameters/limit" }]
      responses:
        "200": { description: A page of them, content: { application/json: { schema: { $ref: "#/components/schemas/Official" } } } }
        default: { $ref: "#/components/responses/Error" }
  /rounds/{name}/nominations:
    get:
      summary: List the submissions that count as things stand
      description: A participant's token lists only its own.
      parameters: [{ $ref: "#/components/parameters/name" }, { name: participant, in: query, schema: { type: string } }, { $ref: "#/components/parameters/offset" }, { $ref: "#/components/parameters/limit" }]
      responses:
        "200": { description: A page of them, content: { application/json: { schema: { $ref: "#/components/schemas/Nominees" } } } }
        default: { $ref: "#/components/responses/Error" }
  /rounds/{name}/settings:
    post:
      summary: Change a round's nominations or daily quotas, or who sees it (admins)
      parameters: [{ $ref: "#/components/parameters/name" }]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [why]
              properties:
                settings:
                  type: object
                  description: One that is left out stays.
                  properties:
                    nominations: { type: integer }
                    daily_quota: { type: integer, nullable: true, description: "0 is any number, and null is the default." }
                    daily_trials: { type: integer, nullable: true, description: "0 turns trials off, and null is the default." }
                    hidden: { type: boolean }
                why: { $ref: "#/components/schemas/Why" }
      responses:
        "200": { description: The round, content: { application/json: { schema: { $ref: "#/components/schemas/Round" } } } }
        default: { $ref: "#/components/responses/Error" }
  /rounds/{name}/close:
    post:
      summary: Set the deadline to `at`, or to now (admins)
      description: Without `at`, a closed round keeps its deadline. The answer's `warnings` give the deadline that was replaced.
      parameters: [{ $ref: "#/components/parameters/name" }]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [why]
              properties:
                at: { type: string, format: date-time, nullable: true }
                unrank: { type: boolean, description: "Leave accepted submissions unranked if they were sent at or after `at`. Without it, such a time is refused." }
                why: { $ref: "#/components/schemas/Why" }
      responses:
        "200": { description: The round, content: { application/json: { schema: { $ref: "#/components/schemas/Round" } } } }
        default: { $ref: "#/components/responses/Error" }
  /rounds/{name}/open:
    post:
      summary: Remove the deadline (admins)
      parameters: [{ $ref: "#/components/parameters/name" }]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [why]
              properties:
                public_truth: { type: boolean, description: Take submissions even though anyone can download the round's truth. }
                why: { $ref: "#/components/schemas/Why" }
      responses:
        "200": { description: The round, content: { application/json: { schema: { $ref: "#/components/schemas/Round" } } } }
        default: { $ref: "#/components/responses/Error" }
  /rounds/{name}/unseal:
    post:
      summary: Show a closed round's sealed MLPs, and rank by all MLPs, for good (admins)
      description: It is refused while a problem in the round's check blocks `unseal`. The answer's `warnings` have the check's notes.
      parameters: [{ $ref: "#/components/parameters/name" }]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [why]
              properties:
                with: { type: array, nullable: true, items: { type: string }, description: "Rounds that seal the same MLPs, to be unsealed together with it." }
                why: { $ref: "#/components/schemas/Why" }
      responses:
        "200": { description: The round, content: { application/json: { schema: { $ref: "#/components/schemas/Round" } } } }
        default: { $ref: "#/components/responses/Error" }
  /rounds/{name}/publish:
    post:
      summary: Download an unsealed round as a folder that anyone can check (admins)
      description: It is refused while a problem in the round's check blocks `publish`.
      parameters: [{ $ref: "#/components/parameters/name" }]
      requestBody: { $ref: "#/components/requestBodies/Order" }
      responses:
        "200": { description: The folder, content: { application/zip: {} } }
        default: { $ref: "#/components/responses/Error" }
  /runtimes:
    get:
      summary: List the versions of flopscope that a rulebook may name (admins)
      parameters: [{ $ref: "#/components/parameters/offset" }, { $ref: "#/components/parameters/limit" }]
      responses:
        "200": { description: A page of them, content: { application/json: { schema: { $ref: "#/components/schemas/Runtimes" } } } }
        default: { $ref: "#/components/responses/Error" }
  /submissions:
    get:
      summary: List current gradings, latest first
      description: A participant's token lists only its own.
      parameters:
        - { name: participant, in: query, schema: { type: string } }
        - { name: round, in: query, schema: { type: string } }
        - { name: status, in: query, schema: { $ref: "#/components/schemas/Status" } }
        - { name: since, in: query, description: "Sent at or after this day (UTC), or time with its zone.", schema: { type: string } }
        - { name: until, in: query, description: Sent before it., schema: { type: string } }
        - { name: trials, in: query, description: Include trials., schema: { type: boolean } }
        - { $ref: "#/components/parameters/view" }
        - { $ref: "#/components/parameters/offset" }
        - { $ref: "#/components/parameters/limit" }
      responses:
        "200":
          description: A page of gradings
          content:
            application/json:
              schema:
                type: object
                required: [items, next_offset]
                properties:
                  items: { type: array, items: { $ref: "#/components/schemas/Summary" } }
                  next_offset: { $ref: "#/components/schemas/NextOffset" }
        default: { $ref: "#/components/responses/Error" }
    post:
      summary: Upload a submission
      description: An archive that is not a valid submission is accepted, and fails at once as invalid_submission. It uses no quota.
      parameters:
        - { name: round, in: query, required: true, schema: { type: string } }
        - { name: participant, in: query, description: Required of pipeline and admin tokens., schema: { type: string } }
        - { name: trial, in: query, description: "Run the first two public MLPs only, and never rank it.", schema: { type: boolean } }
        - { name: file_name, in: query, description: What lists call it., schema: { type: string } }
        - name: id
          in: query
          description: For pipeline and admin tokens only. Sending the same id and archive again changes nothing.
          schema: { type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_-]{0,99}$" }
      requestBody:
        required: true
        description: The archive from `whest package`, of at most 64 MiB.
        content: { application/gzip: { schema: { type: string, format: binary } } }
      responses:
        "202":
          description: It is stored and queued
          headers: { Location: { required: true, description: The report's address, schema: { type: string } } }
          content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } }
        default: { $ref: "#/components/responses/Error" }
  /submissions/{id}:
    get:
      summary: Report on a submission
      description: Another participant's submission is answered like a missing one.
      parameters:
        - { $ref: "#/components/parameters/id" }
        - { name: round, in: query, description: "The round whose current grading to show; by default, the one it was sent to.", schema: { type: string } }
        - { name: grading, in: query, description: One of its gradings by number., schema: { type: integer, minimum: 1 } }
        - { $ref: "#/components/parameters/view" }
      responses:
        "200": { description: The report, content: { application/json: { schema: { $ref: "#/components/schemas/Report" } } } }
        default: { $ref: "#/components/responses/Error" }
  /submissions/{id}/disqualify:
    post:
      summary: Take a submission off every leaderboard, and out of every re-score that does not name it (admins)
      description: The participant is told why.
      parameters: [{ $ref: "#/components/parameters/id" }]
      requestBody: { $ref: "#/components/requestBodies/Order" }
      responses:
        "200": { description: Its current grading, content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } } }
        default: { $ref: "#/components/responses/Error" }
  /submissions/{id}/reinstate:
    post:
      summary: Lift a disqualification (admins)
      description: Without `restore`, it has no score until a re-score names it.
      parameters: [{ $ref: "#/components/parameters/id" }]
      requestBody:
        required: true
        content: { application/json: { schema: { type: object, required: [why], properties: { restore: { type: boolean }, why: { $ref: "#/components/schemas/Why" } } } } }
      responses:
        "200": { description: Its current grading, content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } } }
        default: { $ref: "#/components/responses/Error" }
  /submissions/{id}/nominate:
    post:
      summary: Choose a submission to count, until its round closes
      parameters: [{ $ref: "#/components/parameters/id" }, { name: why, in: query, schema: { type: string } }]
      responses:
        "200": { description: Its current grading, content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } } }
        default: { $ref: "#/components/responses/Error" }
  /submissions/{id}/unnominate:
    post:
      summary: Take a nomination back
      parameters: [{ $ref: "#/components/parameters/id" }, { name: why, in: query, schema: { type: string } }]
      responses:
        "200": { description: Its current grading, content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } } }
        default: { $ref: "#/components/responses/Error" }
  /submissions/{id}/withdraw:
    post:
      summary: Take a submission off every leaderboard for good, until its round closes
      parameters: [{ $ref: "#/components/parameters/id" }, { name: why, in: query, schema: { type: string } }]
      responses:
        "200": { description: Its current grading, content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } } }
        default: { $ref: "#/components/responses/Error" }
  /submissions/{id}/promote:
    post:
      summary: Submit a trial's archive for real
      description: Doing it again answers with the same submission.
      parameters: [{ $ref: "#/components/parameters/id" }]
      responses:
        "202": { description: The real submission, content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } } }
        default: { $ref: "#/components/responses/Error" }
  /rounds/{name}/quota:
    get:
      summary: Show what a participant may still send today
      parameters: [{ $ref: "#/components/parameters/name" }, { name: participant, in: query, description: Required of pipeline and admin tokens., schema: { type: string } }]
      responses:
        "200": { description: The quota, content: { application/json: { schema: { $ref: "#/components/schemas/Quota" } } } }
        default: { $ref: "#/components/responses/Error" }
  /submissions/{id}/evidence:
    get:
      summary: Show the flags of all a submission's gradings, any copies and its source (admins)
      parameters: [{ $ref: "#/components/parameters/id" }, { name: round, in: query, schema: { type: string } }, { name: grading, in: query, schema: { type: integer } }]
      responses:
        "200": { description: The evidence, content: { application/json: { schema: { $ref: "#/components/schemas/Evidence" } } } }
        default: { $ref: "#/components/responses/Error" }
  /submissions/{id}/clear:
    post:
      summary: Take a submission off one list for review (admins)
      description: A later flag or copy puts it on a list again. The answer's `still_waiting` names the lists that it is still on.
      parameters: [{ $ref: "#/components/parameters/id" }]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [why]
              properties:
                kind: { type: string, enum: ["", suspects, copies, noise], description: "The list. If it is left out or empty, the first of these on which it waits for one of the findings." }
                findings: { type: array, nullable: true, items: { type: string }, description: "The ids of the findings that you saw in its evidence. If given, no other is cleared." }
                why: { $ref: "#/components/schemas/Why" }
      responses:
        "200": { description: Its current grading, content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } } }
        default: { $ref: "#/components/responses/Error" }
  /submissions/{id}/reopen:
    post:
      summary: Undo a clearance (admins)
      parameters: [{ $ref: "#/components/parameters/id" }]
      requestBody: { $ref: "#/components/requestBodies/Order" }
      responses:
        "200": { description: Its current grading, content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } } }
        default: { $ref: "#/components/responses/Error" }
  /compare:
    get:
      summary: Compare two submissions, MLP by MLP
      description: It covers the submissions and the MLPs that the caller may see.
      parameters: [{ name: a, in: query, required: true, schema: { type: string } }, { name: b, in: query, required: true, schema: { type: string } }, { name: round, in: query, schema: { type: string } }, { $ref: "#/components/parameters/view" }]
      responses:
        "200": { description: The comparison, content: { application/json: { schema: { $ref: "#/components/schemas/Comparison" } } } }
        default: { $ref: "#/components/responses/Error" }
  /review:
    get:
      summary: List one kind of case for review, leaders first (admins)
      parameters: [{ name: kind, in: query, schema: { type: string, enum: [suspects, copies, noise], default: suspects } }, { name: decided, in: query, schema: { type: boolean } }, { $ref: "#/components/parameters/offset" }, { $ref: "#/components/parameters/limit" }]
      responses:
        "200": { description: A page of the list, content: { application/json: { schema: { $ref: "#/components/schemas/Desk" } } } }
        default: { $ref: "#/components/responses/Error" }
  /bans:
    get:
      summary: List who is banned (admins)
      parameters: [{ $ref: "#/components/parameters/offset" }, { $ref: "#/components/parameters/limit" }]
      responses:
        "200": { description: A page of them, content: { application/json: { schema: { $ref: "#/components/schemas/Bans" } } } }
        default: { $ref: "#/components/responses/Error" }
  /participants/ban:
    post:
      summary: Disqualify all of a participant's submissions, and refuse new ones (admins)
      requestBody: { $ref: "#/components/requestBodies/ParticipantOrder" }
      responses:
        "200": { description: The participant, content: { application/json: { schema: { type: object, properties: { banned: { type: string } } } } } }
        default: { $ref: "#/components/responses/Error" }
  /participants/unban:
    post:
      summary: Lift a ban, and bring back the scores that it took (admins)
      requestBody: { $ref: "#/components/requestBodies/ParticipantOrder" }
      responses:
        "200": { description: The participant, content: { application/json: { schema: { type: object, properties: { unbanned: { type: string } } } } } }
        default: { $ref: "#/components/responses/Error" }
  /participants/erase:
    post:
      summary: Delete a participant's submissions, tokens and name for good (admins)
      requestBody: { $ref: "#/components/requestBodies/ParticipantOrder" }
      responses:
        "200": { description: How much was deleted, content: { application/json: { schema: { type: object, properties: { erased_submissions: { type: integer } } } } } }
        default: { $ref: "#/components/responses/Error" }
  /queue:
    get:
      summary: Show the hosts, and what runs, waits, is parked or is flagged (admins)
      responses:
        "200": { description: The queue, content: { application/json: { schema: { $ref: "#/components/schemas/Queue" } } } }
        default: { $ref: "#/components/responses/Error" }
  /queue/retry:
    post:
      summary: Resume what is parked, of one submission or of all (admins)
      requestBody: { $ref: "#/components/requestBodies/QueueOrder" }
      responses:
        "200":
          description: How many shards and updates to AIcrowd were resumed
          content: { application/json: { schema: { type: object, required: [resumed], properties: { resumed: { type: integer } } } } }
        default: { $ref: "#/components/responses/Error" }
  /queue/cancel:
    post:
      summary: End a submission's unfinished gradings and its parked updates to AIcrowd (admins)
      description: With `only`, one of the two is left alone. With `rescore`, only its grading in that re-score ends.
      requestBody: { $ref: "#/components/requestBodies/QueueOrder" }
      responses:
        "200":
          description: The submission
          content: { application/json: { schema: { type: object, required: [cancelled], properties: { cancelled: { type: string } } } } }
        default: { $ref: "#/components/responses/Error" }
  /rescores:
    get:
      summary: List re-scores, latest first (admins)
      parameters: [{ $ref: "#/components/parameters/offset" }, { $ref: "#/components/parameters/limit" }]
      responses:
        "200":
          description: A page of re-scores
          content:
            application/json:
              schema:
                type: object
                required: [items, next_offset]
                properties:
                  items: { type: array, items: { $ref: "#/components/schemas/Rescore" } }
                  next_offset: { $ref: "#/components/schemas/NextOffset" }
        default: { $ref: "#/components/responses/Error" }
    post:
      summary: Start a re-score (admins)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [from, to, why]
              properties:
                from: { type: string }
                to: { type: string }
                selection: { $ref: "#/components/schemas/Selection" }
                reuse: { type: boolean, description: Judge stored runs again wherever the new round cannot have altered them. }
                why: { $ref: "#/components/schemas/Why" }
      responses:
        "201": { $ref: "#/components/responses/Rescore" }
        default: { $ref: "#/components/responses/Error" }
  /rescores/{id}:
    get:
      summary: Preview a re-score (admins)
      description: It is whole, unless an offset or a limit asks for a page of its two lists, movers first.
      parameters: [{ $ref: "#/components/parameters/rescore" }, { $ref: "#/components/parameters/offset" }, { $ref: "#/components/parameters/limit" }]
      responses:
        "200": { $ref: "#/components/responses/Rescore" }
        default: { $ref: "#/components/responses/Error" }
  /rescores/{id}/progress:
    get:
      summary: Count a re-score's gradings, without its preview (admins)
      parameters: [{ $ref: "#/components/parameters/rescore" }]
      responses:
        "200": { description: The re-score, content: { application/json: { schema: { $ref: "#/components/schemas/Rescore" } } } }
        default: { $ref: "#/components/responses/Error" }
  /rescores/{id}/apply:
    post:
      summary: Make a finished re-score's gradings current (admins)
      parameters: [{ $ref: "#/components/parameters/rescore" }]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [why]
              properties:
                digest: { type: string, description: "That of the preview which you saw. If the re-score would now do something else, it is refused." }
                why: { $ref: "#/components/schemas/Why" }
      responses:
        "200": { $ref: "#/components/responses/Rescore" }
        default: { $ref: "#/components/responses/Error" }
  /rescores/{id}/cancel:
    post:
      summary: Stop an open re-score (admins)
      parameters: [{ $ref: "#/components/parameters/rescore" }]
      requestBody: { $ref: "#/components/requestBodies/Order" }
      responses:
        "200": { $ref: "#/components/responses/Rescore" }
        default: { $ref: "#/components/responses/Error" }
  /rescores/{id}/revert:
    post:
      summary: Restore what an applied re-score replaced (admins)
      parameters: [{ $ref: "#/components/parameters/rescore" }]
      requestBody: { $ref: "#/components/requestBodies/Order" }
      responses:
        "200": { $ref: "#/components/responses/Rescore" }
        default: { $ref: "#/components/responses/Error" }
  /audit:
    get:
      summary: List what admins did, latest first (admins)
      parameters: [{ $ref: "#/components/parameters/offset" }, { $ref: "#/components/parameters/limit" }]
      responses:
        "200":
          description: A page of the audit log
          content:
            application/json:
              schema:
                type: object
                required: [items, next_offset]
                properties:
                  items:
                    type: array
                    items:
                      type: object
                      properties: { at: &time { type: string, format: date-time }, who: &text { type: string }, action: *text, subject: *text, why: *text }
                  next_offset: { $ref: "#/components/schemas/NextOffset" }
        default: { $ref: "#/components/responses/Error" }

components:
  securitySchemes:
    token: { type: http, scheme: bearer, description: "From `graderd token`: a participant's, the pipeline's or an admin's." }
  parameters:
    name: { name: name, in: path, required: true, schema: *text }
    id: { name: id, in: path, required: true, schema: *text }
    rescore: { name: id, in: path, required: true, schema: &int { type: integer } }
    offset: { name: offset, in: query, schema: { type: integer, minimum: 0, default: 0 } }
    limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 200, default: 50 } }
    view:
      name: view
      in: query
      description: The admin view needs an admin's token. It adds sealed MLPs, audits and the gradings of unapplied re-scores.
      schema: { type: string, enum: [participant, admin], default: participant }
  requestBodies:
    Order:
      required: true
      content: { application/json: { schema: { type: object, required: [why], properties: { why: { $ref: "#/components/schemas/Why" } } } } }
    ParticipantOrder:
      required: true
      content: { application/json: { schema: { type: object, required: [participant, why], properties: { participant: *text, why: { $ref: "#/components/schemas/Why" } } } } }
    QueueOrder:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [why]
            properties: { submission: *text, rescore: *int, only: { type: string, enum: [gradings, updates] }, why: { $ref: "#/components/schemas/Why" } }
  responses:
    Error:
      description: "400 bad input, 401 no valid token, 403 wrong role or banned, 404 missing, 409 conflict or a closed round, 413 too large, 429 rate, quota or too many uploads at once, 500 our fault"
      content: { application/json: { schema: { type: object, required: [error], properties: { error: { type: string, description: It may have several lines. } } } } }
    Rescore: { description: The re-score, content: { application/json: { schema: { $ref: "#/components/schemas/Rescore" } } } }
  schemas:
    Why: { type: string, minLength: 1, maxLength: 500, description: For the audit log. }
    NextOffset: { type: integer, nullable: true, description: "The offset of the next page, or null on the last." }
    Status: { type: string, enum: [queued, running, parked, graded, failed, cancelled] }
    Reason:
      type: string
      enum: [ok, memory_exhausted, budget_exhausted, time_exhausted, residual_wall_time_exhausted, combined_budget_exhausted, crashed, exception, bad_shape, non_finite]
    FailureReason: { type: string, enum: [invalid_submission, import_failed, setup_failed, setup_timeout] }
    Counts: { type: object, additionalProperties: *int }
    Rulebook:
      type: object
      properties:
        name: *text
        width: *int
        depth: *int
        flop_budget: *int
        lambda_flops_per_second: &number { type: number }
        wall_time_limit_s: *number
        residual_wall_time_limit_s: { type: number, nullable: true, description: Null if there is no limit. }
        setup_timeout_s: *number
        memory_limit_mb: *int
        array_memory_limit_mb: *int
        pure_python: &bool { type: boolean }
        flopscope: *text
        shard_size: *int
    Round:
      type: object
      required: [name, rules, cores, public_mlps, sealed_mlps, unsealed]
      properties:
        name: *text
        rules: { $ref: "#/components/schemas/Rulebook" }
        cores: *int
        public_mlps: *int
        sealed_mlps: *int
        unsealed: *bool
        closed: *bool
        closes_at: &optionalTime { type: string, format: date-time, nullable: true }
        final: *bool
        nominations: { type: integer, description: How many of a participant's submissions count once it is unsealed. Absent if all do. }
        daily_quota: { type: integer, description: "Absent if the default holds, which is the hosts' quota, or else 50 for a participant's token. 0 is any number." }
        daily_trials: { type: integer, description: Absent if the hosts' setting holds. With 0 the round takes no trials. }
        hidden: *bool
        definition: { type: object, description: "In the admin view: its datasets and ranges too, as `graderd round show --json` prints them." }
        warnings: { type: array, items: *text, description: In the admin view. }
        amendments:
          type: array
          description: Given where one round is asked for.
          items:
            type: object
            properties:
              number: *int
              why: *text
              applied_at: *time
              reverted_at: *optionalTime
              rule_differences: &differences { type: array, items: { type: object, properties: { key: *text, old: *text, new: *text } } }
              changes: { type: array, items: *text, description: "All of them, in words." }
    Check:
      type: object
      required: [round, ok, problems, notes]
      properties:
        round: *text
        ok: { type: boolean, description: There are no problems. }
        problems:
          type: array
          description: In the order in which to mend them.
          items:
            type: object
            required: [kind, round, message, command, blocks]
            properties:
              kind:
                type: string
                enum: [open, arriving, late, unfinished, parked, open_rescore, unrestored, unfilled, missing_result, leak, shared_with_final, empty, no_predictions]
              round: { type: string, description: "Where it lies, which may be a final's source, or a round with the same MLPs." }
              message: *text
              command: { type: string, description: "It mends the problem, or shows what to wait for." }
              blocks: { type: array, items: { type: string, enum: [fill, unseal, publish] } }
        notes: { type: array, items: *text, description: "They block nothing. One may say that a leader waits for a review." }
        published: { type: string, description: "The digest of the last publication, if there is one." }
    Leaderboard:
      type: object
      required: [round, mlps, monte_carlo_score, entries, next_offset]
      properties:
        round: { $ref: "#/components/schemas/Round" }
        mlps: { type: integer, description: How many MLPs count. }
        truth_noise_mse: { type: number, nullable: true, description: The final-layer MSE that an exact prediction would get. }
        monte_carlo_score: { type: number, description: The score of plain sampling with the whole budget. }
        next_offset: { $ref: "#/components/schemas/NextOffset" }
        entries:
          type: array
          items:
            type: object
            required: [rank, participant, submission, score]
            properties:
              rank: *int
              participant: *text
              submission: *text
              submitted_at: *time
              score: *number
              score_low: { type: number, nullable: true, description: "With score_high, the 95% confidence interval over MLPs." }
              score_high: &optionalNumber { type: number, nullable: true }
              monte_carlo_ratio: { type: number, nullable: true, description: The score over monte_carlo_score. }
              final_layer_mse: *number
              n_failed_mlps: *int
              rank_low: { type: integer, description: "With rank_high, its ranks behind all clearly better entries and ahead of all clearly worse ones." }
              rank_high: *int
              tied_with_next: { type: boolean, description: These MLPs cannot tell it from the next entry. }
    Summary:
      type: object
      required: [id, participant, round, grading, current, status, message, submitted_at, ended_at, mlps_done, mlps_total, score, final_layer_mse]
      properties:
        id: *text
        participant: *text
        round: *text
        grading: *int
        current: *bool
        status: { $ref: "#/components/schemas/Status" }
        message: *text
        submitted_at: *time
        ended_at: { type: string, format: date-time, nullable: true }
        mlps_done: *int
        mlps_total: *int
        score: *optionalNumber
        final_layer_mse: *optionalNumber
        reasons: { $ref: "#/components/schemas/Counts" }
        sealed_reasons: { $ref: "#/components/schemas/Counts" }
        failure_reason: { $ref: "#/components/schemas/FailureReason" }
        nominated: { type: boolean, description: By choice. }
        clearance: { $ref: "#/components/schemas/Clearance" }
        disqualification: { $ref: "#/components/schemas/Disqualification" }
        withdrawal: { type: object, description: "The status is then cancelled, or failed if the grading had failed.", properties: { at: *time, used_quota: *bool } }
        trial: *bool
        file_name: *text
        description: { type: string, description: From `whest submit --description`. }
        late: { type: boolean, description: "The deadline was moved to before it was sent, so it is not ranked." }
        still_waiting: { type: array, items: { $ref: "#/components/schemas/ReviewKind" }, description: "Only in the answer to `clear`: the lists that it is still on." }
    Quota:
      type: object
      required: [participant, round, submissions, trials, renews_at]
      properties:
        participant: *text
        round: *text
        submissions: &allowance
          type: object
          description: With no limit, limit and left are null.
          properties: { used: *int, limit: { type: integer, nullable: true }, left: { type: integer, nullable: true } }
        trials: *allowance
        renews_at: *time
    ReviewKind: { type: string, enum: [suspects, copies, noise] }
    Clearance:
      type: object
      nullable: true
      description: In the admin view only.
      properties: { who: *text, why: *text, at: *time, covers: { type: array, items: *text, description: The ids of the findings that are cleared. } }
    Disqualification:
      type: object
      nullable: true
      description: The status is then cancelled, or failed if the grading had failed.
      required: [why, at]
      properties: { why: *text, at: *time, ban: *bool }
    Report:
      type: object
      required: [status, failure, rules, results, submission]
      properties:
        status: { $ref: "#/components/schemas/Status" }
        failure:
          type: object
          nullable: true
          required: [reason, message, traceback]
          properties: { reason: { $ref: "#/components/schemas/FailureReason" }, message: *text, traceback: *text, output: *text,
            flag: { type: string, description: Why the failure may have been the host's doing. In the admin view only. } }
        rules: { $ref: "#/components/schemas/Rulebook" }
        results: { $ref: "#/components/schemas/Results" }
        submission: { $ref: "#/components/schemas/Summary" }
        unsealed: { type: boolean, description: The round is unsealed. }
        promoted_to: { type: string, description: The submission that a trial became. }
        gradings_ahead: { type: integer, description: While it is queued. The count stops at 1000. }
        other_gradings: { type: array, items: { $ref: "#/components/schemas/Summary" } }
        reproduce: &texts { type: array, items: *text }
        run_at_home: { type: array, items: *text, description: Shell commands that need no root and nothing filled in. }
        runtime_images: *texts
    Results:
      type: object
      nullable: true
      description: Has every field of `results` from `whest run --format json`, with the same meaning. Null unless graded, or disqualified and in the admin view.
      required: [adjusted_final_layer_score, per_mlp]
      properties:
        adjusted_final_layer_score: *number
        final_layer_mse: *number
        all_layers_mse: *number
        per_layer_mse: &numbers { type: array, items: *number }
        best_mlp_adjusted_final_layer_score: *number
        worst_mlp_adjusted_final_layer_score: *number
        mean_score_multiplier: *number
        mean_compute_utilization: *number
        n_failed_mlps: *int
        mean_effective_compute: *number
        failure_breakdown: { $ref: "#/components/schemas/Counts" }
        per_mlp: { type: array, items: { $ref: "#/components/schemas/MLP" } }
        breakdowns: &breakdowns { type: object, additionalProperties: { $ref: "#/components/schemas/Breakdown" } }
    MLP:
      type: object
      required: [mlp_index, mlp_name, reason, message, adjusted_final_layer_score, measured]
      properties:
        mlp_index: *int
        mlp_name: *text
        final_layer_mse: *number
        all_layers_mse: *number
        per_layer_mse: *numbers
        adjusted_final_layer_score: *number
        flops_used: *int
        effective_compute: *number
        budget_exhausted: *bool
        time_exhausted: *bool
        residual_wall_time_exhausted: *bool
        combined_budget_exhausted: *bool
        wall_time_s: *number
        flopscope_backend_time_s: *number
        flopscope_overhead_time_s: *number
        residual_wall_time_s: *number
        breakdowns: *breakdowns
        error: { oneOf: [*text, { type: object }] }
        error_code: *text
        traceback: { type: string, nullable: true }
        reason: { $ref: "#/components/schemas/Reason" }
        message: *text
        cause: { type: integer, description: The same number for the MLPs that failed in the same way. }
        warnings: *texts
        caught: { type: string, description: Tells of an error of flopscope's after which the entry went on. }
        output: *text
        sealed: *bool
        residual_profile:
          type: array
          description: >-
            A public MLP's most expensive lines, first the worst. The file `<flopscope>` is the client's own share,
            `<threads>` is that of other threads and processes, and `<other>` is the sum of the lines that are left out.
          items:
            type: object
            required: [file, line, function, seconds]
            properties: { file: *text, line: *int, function: *text, seconds: *number, source: *text }
        measured:
          type: object
          description: What the MLP really used, even where the reference's fields show zeros.
          properties:
            flops: *int
            operations: { $ref: "#/components/schemas/Operations" }
            wall_time_s: *number
            residual_wall_time_s: *number
            peak_memory_bytes: *int
            peak_array_memory_bytes: *int
            cpu_time_s: *number
            stolen_s: *number
            runs: *int
            host: { type: object, properties: { cpu: *text, speed_index: *number } }
        audit:
          type: object
          description: How the residual time was checked. In the admin view only.
          properties:
            requests: *int
            client_residual_s: *number
            cpu_time_s: *number
            allowance_s: *number
            stolen_s: *number
            flag: *text
            suspect: { type: boolean, description: "The flag is about the entry, not the host." }
            residual_figures:
              type: object
              properties:
                client_s: *number
                cpu_s: *number
                sampled_s: *number
                stalled_s: *number
                decided_by: { type: string, enum: [client, cpu, samples, stall] }
    Operations:
      type: object
      nullable: true
      additionalProperties:
        type: object
        properties: { flop_cost: *int, calls: *int, flopscope_backend_time_s: *number, flopscope_overhead_time_s: *number }
    Breakdown:
      type: object
      description: FLOPs that are summed over MLPs may need more than 64 bits.
      nullable: true
      properties:
        flop_budget: *int
        flops_used: *int
        flops_remaining: *int
        wall_time_s: *number
        flopscope_backend_time_s: *number
        flopscope_overhead_time_s: *number
        residual_wall_time_s: *number
        time_source: *text
        by_namespace:
          type: object
          additionalProperties:
            type: object
            properties:
              flops_used: *int
              calls: *int
              flopscope_backend_time_s: *number
              flopscope_overhead_time_s: *number
              operations: { $ref: "#/components/schemas/Operations" }
    Queue:
      type: object
      properties:
        queued_gradings: *int
        running_gradings: *int
        parked_gradings: *int
        oldest_waiting_s: *number
        unpublished_events: *int
        unreported_events: *int
        running: { $ref: "#/components/schemas/QueueItems" }
        waiting: { $ref: "#/components/schemas/QueueItems" }
        parked: { $ref: "#/components/schemas/QueueItems" }
        flagged: { $ref: "#/components/schemas/QueueItems" }
        aicrowd_updates: { $ref: "#/components/schemas/QueueItems" }
        hosts:
          type: array
          items:
            type: object
            properties: { name: *text, version: *text, serving: *bool, cores: *int, trouble: *text, warning: *text, mlps: *text, alive: *bool, seen_at: *time, running: *int }
    QueueItems:
      type: array
      maxItems: 100
      items:
        type: object
        properties:
          { submission: *text, participant: *text, round: *text, grading: *int, rescore: { type: integer, nullable: true }, since: *time, mlps: *text, note: *text }
    Selection:
      type: object
      description: Every condition that is set must hold. `until` is exclusive.
      properties: { ids: *texts, participant: *text, since: *time, until: *time, best: *bool, nominated: *bool }
    Rescore:
      type: object
      description: Only a preview has the fields from caveat on.
      required: [id, from, to, state, total, ended, parked]
      properties:
        id: *int
        from: *text
        to: *text
        selection: { $ref: "#/components/schemas/Selection" }
        state: { type: string, enum: [open, applied, cancelled, reverted] }
        created_at: *time
        total: *int
        ended: *int
        parked: *int
        cancelled: *int
        late: { type: integer, description: Unfinished gradings that joined an amendment. It can be applied without them. }
        why: *text
        reuse: *bool
        amendment: *bool
        outdated: { type: boolean, description: "Its target round was amended after it started, so it cannot be applied." }
        caveat: { type: string, description: Present if the old and the new scores count different numbers of MLPs. }
        digest: { type: string, description: "Send it with `apply`, so that only what this preview shows is applied." }
        rule_differences: *differences
        suite_differences: { type: object, properties: { dropped_mlps: *int, added_mlps: *int, mlps_with_new_truth: *int, other_mlps_ranked: *bool } }
        suite_changes: *texts
        reused_mlps: *int
        rerun_mlps: *int
        next_offset: { $ref: "#/components/schemas/NextOffset" }
        leaderboard:
          type: object
          properties:
            before: { type: string, description: The round whose leaderboard the old places are on. }
            movers: *int
            participants:
              type: array
              items:
                type: object
                properties:
                  participant: *text
                  old: &place { type: object, nullable: true, properties: { rank: *int, submission: *text, score: *number } }
                  new: *place
                  left_out: { type: string, enum: [not selected, cancelled] }
                  pending: { type: boolean, description: An amendment has yet to judge its submission. }
                  causes: &causes { type: array, items: { type: string, enum: [verdict, bill, residual time, truth, suite, budget, prediction] } }
        submissions:
          type: array
          items:
            type: object
            properties:
              id: *text
              participant: *text
              old: { $ref: "#/components/schemas/Side" }
              new: { $ref: "#/components/schemas/Side" }
              causes: *causes
              changed_mlps:
                type: array
                items:
                  type: object
                  properties:
                    mlp_index: *int
                    mlp_name: *text
                    old_reason: { $ref: "#/components/schemas/Reason" }
                    new_reason: { $ref: "#/components/schemas/Reason" }
                    old_flops: *int
                    new_flops: *int
    Side:
      type: object
      properties:
        grading: *int
        status: { $ref: "#/components/schemas/Status" }
        failure_reason: { $ref: "#/components/schemas/FailureReason" }
        score: { type: number, nullable: true, description: As on the leaderboard. }
        score_all_mlps: *optionalNumber
        public_score: *number
        rank: { type: integer, description: "On its round's leaderboard, if it is its participant's best." }
    Official:
      type: object
      properties:
        round: *text
        next_offset: { $ref: "#/components/schemas/NextOffset" }
        items:
          type: array
          items:
            type: object
            properties:
              id: *text
              participant: *text
              status: { $ref: "#/components/schemas/Status" }
              failure_reason: { $ref: "#/components/schemas/FailureReason" }
              exclusion: { type: string, enum: [disqualified, withdrawn, late] }
              official_score: *optionalNumber
              score: *optionalNumber
              score_all_mlps: *optionalNumber
              difference: { type: number, nullable: true, description: The score less the official one. }
              ratio: *optionalNumber
              n_failed_mlps: *int
    Runtimes:
      type: object
      properties:
        next_offset: { $ref: "#/components/schemas/NextOffset" }
        items: { type: array, items: { type: object, properties: { version: *text, built_in: *bool, price_once: *bool, wheels: *texts, sha256: *text, added_at: *time } } }
    Nominees:
      type: object
      properties:
        next_offset: { $ref: "#/components/schemas/NextOffset" }
        items:
          type: array
          items:
            type: object
            properties: { submission: *text, participant: *text, chosen: { type: boolean, description: Or else it fills a free place. }, public_score: *optionalNumber }
    Comparison:
      type: object
      required: [mlps, difference, low, high]
      properties:
        a: { $ref: "#/components/schemas/Summary" }
        b: { $ref: "#/components/schemas/Summary" }
        mlps: *int
        difference: { type: number, description: The mean of A's score less B's. }
        low: { type: number, nullable: true, description: "With high, its 95% interval by a paired sign-flip test. Fewer than 6 MLPs give none." }
        high: *optionalNumber
        wins: *int
        losses: *int
        ties: *int
        per_mlp:
          type: array
          items: { type: object, properties: { mlp_index: *int, name: *text, a: *number, b: *number, difference: *number, reason_a: *text, reason_b: *text } }
        flops: &both { type: object, description: Means over the MLPs., properties: { name: *text, a: *number, b: *number, difference: *number } }
        wall_time_s: *both
        residual_wall_time_s: *both
        operations: { type: array, items: *both }
    Case:
      type: object
      properties:
        submission: *text
        participant: *text
        round: *text
        grading: *int
        submitted_at: *time
        rank: { type: integer, nullable: true }
        score: *optionalNumber
        clearance: { $ref: "#/components/schemas/Clearance" }
        disqualification: { $ref: "#/components/schemas/Disqualification" }
        note: { type: string, description: Its first flag. }
        like: { type: string, description: "In a group, the earlier submission that it resembles." }
        because: { type: string, enum: [equal archive, equal predictions] }
    Group:
      type: object
      nullable: true
      properties: { round: *text, teams: *int, members: { type: array, description: Earliest first., items: { $ref: "#/components/schemas/Case" } } }
    Desk:
      type: object
      properties:
        kind: *text
        decided: *bool
        waiting: { $ref: "#/components/schemas/Counts" }
        cases: { type: array, items: { $ref: "#/components/schemas/Case" } }
        groups: { type: array, items: { $ref: "#/components/schemas/Group" } }
        next_offset: { $ref: "#/components/schemas/NextOffset" }
    Evidence:
      type: object
      properties:
        report: { $ref: "#/components/schemas/Report" }
        clearance: { $ref: "#/components/schemas/Clearance" }
        findings:
          type: array
          description: The flags of its gradings in every round, and its likeness to an earlier entry.
          items:
            type: object
            required: [id, kind, round, current, texts, cleared]
            properties:
              id: *text
              kind: { $ref: "#/components/schemas/ReviewKind" }
              round: *text
              grading: *int
              current: { type: boolean, description: False for the flags of a grading that does not count. }
              texts: *texts
              cleared: *bool
        copies: { $ref: "#/components/schemas/Group" }
        files: { type: array, items: { type: object, properties: { name: *text, size: *int, lines: *texts } } }
    Bans:
      type: object
      properties:
        next_offset: { $ref: "#/components/schemas/NextOffset" }
        items: { type: array, items: { type: object, properties: { participant: *text, why: *text, at: *time } } }
