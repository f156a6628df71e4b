"""`agentconsole up`: installs, starts and watches over everything that the product needs."""
