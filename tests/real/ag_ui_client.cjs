// Asks an agent through AG-UI's own client, approves what it is asked, and prints what it saw.
const { HttpAgent } = require("@ag-ui/client");

async function main([url, question, next]) {
  const agent = new HttpAgent({ url, headers: { Authorization: `Bearer ${process.env.TOKEN}` } });
  const events = [];
  const watcher = { onEvent: ({ event }) => void events.push(event) };

  agent.addMessage({ id: "question", role: "user", content: question });
  await agent.runAgent({}, watcher);
  const resume = agent.pendingInterrupts.map(({ id }) => ({
    interruptId: id,
    status: "resolved",
    payload: { approved: true },
  }));
  await agent.runAgent({ resume }, watcher);

  agent.addMessage({ id: "next", role: "user", content: next });
  await agent.runAgent({}, watcher);
  console.log(JSON.stringify({ events, messages: agent.messages }));
}

main(process.argv.slice(2));
