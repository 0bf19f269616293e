# The deployments, for `prefect deploy --all` and for `citriage serve` alike.
# The file in the root of the repository is a link to this one, which is installed with the package.
name: citriage
pull: []  # workers import the installed package

definitions:
  # Separate queues, so that neither a storm nor runs that wait for a person hold up the rest.
  events: &events {name: citriage, work_queue_name: events}
  clock: &clock {name: citriage, work_queue_name: clock}
  people: &people {name: citriage, work_queue_name: people}
  unattended: &unattended [citriage, citriage-unattended]
  broken_run: &broken_run
    run: "{{ event.resource.id.split('.')[-1] }}"

deployments:
  - name: on-event
    entrypoint: citriage.flows.triage.triage
    description: Triages each new incident that a webhook or a poll finds.
    work_pool: *events
    tags: *unattended
    parameters:
      wait_for_approval: false  # the answer starts a new run, so no process waits for days
    triggers:
      - name: citriage triages an incident
        expect: [citriage.incident.due]
        parameters:
          target: "{{ event.payload.target }}"

  - name: on-event
    entrypoint: citriage.flows.review.review
    description: Reviews each new head of a pull request, where the operator's file says `review = true`.
    work_pool: *events
    tags: *unattended
    triggers:
      - name: citriage reviews a pull request
        expect: [citriage.pull-request.changed]
        parameters:
          target: "{{ event.payload.target }}"
          change: "{{ event.payload.change }}"

  - name: every-half-hour
    entrypoint: citriage.flows.poll.poll
    work_pool: *clock
    tags: *unattended
    schedules:
      - {slug: poll, cron: "*/30 * * * *", timezone: UTC}

  - name: sweep
    entrypoint: citriage.flows.poll.poll
    description: Reads the last three days again, for events that were missed.
    work_pool: *clock
    tags: *unattended
    parameters:
      look_back_days: 3
    schedules:
      - {slug: sweep, cron: "0 6 * * *", timezone: UTC}

  - name: on-mondays
    entrypoint: citriage.flows.summary.summary
    work_pool: *clock
    tags: *unattended
    schedules:
      - {slug: summary, cron: "0 9 * * 1", timezone: UTC}

  # It has neither tag, so its own breakdown raises no further alarm.
  - name: on-breakdown
    entrypoint: citriage.flows.alarm.alarm
    work_pool: *clock
    triggers:
      - name: citriage tells of a crash
        expect: [prefect.flow-run.Crashed]
        match_related: {prefect.resource.id: prefect.tag.citriage}
        parameters: *broken_run
      - name: citriage tells of a failure that no one watched
        expect: [prefect.flow-run.Failed, prefect.flow-run.TimedOut]
        match_related: {prefect.resource.id: prefect.tag.citriage-unattended}
        parameters: *broken_run

  - {name: by-hand, entrypoint: citriage.flows.triage.triage, work_pool: *people, tags: [citriage]}
  - {name: by-hand, entrypoint: citriage.flows.review.review, work_pool: *people, tags: [citriage]}
  - {name: by-hand, entrypoint: citriage.flows.build.build, work_pool: *people, tags: [citriage]}
  - {name: by-hand, entrypoint: citriage.flows.ask.ask, work_pool: *people, tags: [citriage]}
