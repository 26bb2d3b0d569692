import ipaddr from "ipaddr.js";

export const isLoopback = (address: string): boolean => ipaddr.process(address).range() === "loopback";

/** Whether a hostname, as a URL spells it, can only be this machine. */
export const isLocalName = (hostname: string) => /(^|\.)localhost$|^127(\.\d+){3}$|^\[::1\]$/.test(hostname);
