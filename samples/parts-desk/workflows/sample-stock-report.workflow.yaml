name: sample-stock-report
description: Checks the stock of every part, and has the desk write the morning's note.
steps:
  - id: stock
    tool: sample-parts.warehouse_stock
    for_each: [CW-100, CW-110, CW-200, CW-300]
    input: {part: "{{item}}"}

  - id: report
    needs: [stock]
    agent: sample-parts-desk
    input: |
      Write the morning's note for the warehouse, in three sentences at most. Name each part of
      which fewer than {{run.below ?? 10}} are left. Order nothing. This is last night's stock:

      {{steps.stock.result}}
output: "{{steps.report.result}}"
