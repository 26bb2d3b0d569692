import type { Study } from "../study/study.ts";

/** The study's TCP settings, as options of a route. */
export const tcpOptions = ({ endpoints: { initcwnd, congestion } }: Study): string =>
  [initcwnd && `initcwnd ${initcwnd}`, congestion && `congctl ${congestion}`].filter(Boolean).join(" ");

/** Linux keeps the initial window on a route, and DHCP or a router may replace that route at any time. */
export const tcpScript = (study: Study): string => `#!/bin/sh
# Written by \`firstflight init\`. Keeps the study's TCP settings on the default routes, and takes them off as it stops.
set -fu
options='${tcpOptions(study)}'

change() {
  for family in -4 -6; do
    ip "$family" -oneline route show default type unicast | tr -d '\\\\' | while read -r route; do
      [ -n "$1" ] && case "$route " in *" $1 "*) continue ;; esac
      plain=$(echo "$route" | sed -E 's/ (initcwnd|congctl|expires|nhid) [^ ]+//g')
      ip "$family" route change default $1 \${plain#default}
    done
  done
}

trap 'kill $! 2>/dev/null; change ""; exit' TERM INT
while :; do
  change "$options"
  sleep 5 &
  wait $!
done
`;
