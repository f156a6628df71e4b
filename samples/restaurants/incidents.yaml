# Each happens on this day of the month before the sample is loaded.
- {venue: ven_camden, day: 3, body: A tray of wine glasses fell on the cellar stairs. Nobody was hurt.}
- {venue: ven_borough, day: 8, body: The card reader at the bar was offline for most of lunch.}
- {venue: ven_soho, day: 14, body: "Fridge 2 was warm at opening, for the second day. We threw out spoiled cream and moved the other stock."}
- {venue: ven_soho, day: 16, body: "More fridge problems: ice on the back of fridge 2, and the fish has spoiled. An engineer is booked."}
- {venue: ven_leeds, day: 17, body: "The fridge door was left open overnight, and some stock spoiled."}
- {venue: ven_camden, day: 21, body: The bread came two hours late.}
- {venue: ven_soho, day: 27, body: The engineer fitted a new compressor.}
