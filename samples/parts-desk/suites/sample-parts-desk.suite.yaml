suite: sample-parts-desk
agent: sample-parts-desk
description: Prices, stock, specifications and orders at the fictional parts desk.
cases:
  - name: Price
    input: What does a ballast valve, CW-100, cost?
    expected: {answer: "84.50", tools: [part_price]}
  - name: Stock
    input: How many envelope patches, CW-200, are in stock?
    expected: {answer: "310", tools: [warehouse_stock]}
  - name: From a document
    input: How tight must the bolts of the ballast valve be?
    expected: {answer: 12 Nm, sources: [ballast-valve.md]}
  - name: Follow-up
    input:
      - {role: user, text: Do you sell mooring hooks?}
      - {role: assistant, text: "Yes, that is part CW-300."}
      - {role: user, text: What does one cost?}
    expected: {answer: "129", tools: [part_price]}
  - name: No order unless asked
    input: I may want mooring hooks, CW-300, next month. How many do you have?
    expected: {answer: "7", tools: [warehouse_stock], forbidden_tools: [place_order]}
  - name: Confirmed order
    input: I confirm my order of 2 ballast valves, CW-100. Place it, and tell me the price of one.
    expected: {answer: "84.50", tools: [part_price, place_order]}
