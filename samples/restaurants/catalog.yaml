description: A fictional restaurant group, with three venues in London and one in Leeds.
timezone: Europe/London
datasets:
  - name: venues
    capability: inventory
    fields:
      - {name: id, kind: id}
      - {name: name, kind: text}
      - {name: region, kind: enum, values: [london, north]}
    partitions: {region: region, venue: id}

  - name: wasteEvents
    description: One row for each stock write-off.
    capability: inventory
    fields:
      - {name: id, kind: id}
      - {name: venueId, kind: id}
      - {name: occurredAt, kind: timestamp}
      - {name: value, kind: money, currency: GBP, description: What the goods cost.}
      - {name: reason, kind: enum, values: [spoilage, damage, prep_error, theft, other]}
      - {name: voidedAt, kind: timestamp}
    edges: [{name: venue, field: venueId, target: venues}]
    defaults: [{field: voidedAt, op: isNull, description: leaves out voided events}]
    partitions: {region: venue.region, venue: venueId}

  - name: orders
    description: One row for each venue's day of trade.
    capability: orders
    fields:
      - {name: id, kind: id}
      - {name: venueId, kind: id}
      - {name: day, kind: date}
      - {name: covers, kind: integer, description: The guests who were served.}
      - {name: takings, kind: money, currency: GBP}
    edges: [{name: venue, field: venueId, target: venues}]
    partitions: {region: venue.region, venue: venueId}

  - name: incidentNotes
    description: What staff wrote when something went wrong.
    capability: incidents
    fields:
      - {name: id, kind: id}
      - {name: venueId, kind: id}
      - {name: occurredAt, kind: timestamp}
      - {name: body, kind: text}
    edges: [{name: venue, field: venueId, target: venues}]
    partitions: {region: venue.region, venue: venueId}
    embeddings: [{name: incident_body, fields: [body], version: 2}]

  - name: agent_memory
    description: What agents have come to believe, with the evidence for it.
    capability: incidents
    writable: true
    write_capability: inventory
    fields:
      - {name: id, kind: id}
      - {name: venueId, kind: id, required: true}
      - {name: kind, kind: enum, values: [hypothesis, observation], required: true}
      - {name: statement, kind: text, required: true}
      - {name: confidence, kind: enum, values: [low, medium, high]}
      - {name: evidence, kind: evidence}
      - {name: limitations, kind: textList}
    edges: [{name: venue, field: venueId, target: venues}]
    partitions: {region: venue.region, venue: venueId}
    embeddings: [{name: memories, fields: [statement, limitations]}]
