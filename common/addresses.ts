import ipaddr from "ipaddr.js";

export const isLoopback = (address: string): boolean => ipaddr.process(address).range() === "loopback";
