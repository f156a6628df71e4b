"""The door for AG-UI's clients: /chat, /ag-ui/{agent} and a conversation's events."""
