/** The connections page, for admins. */

import { attempt, poll } from "../shared/alerts.js";
import { startPeers } from "./peers.js";
import { showListener, startReceiving } from "./receiving.js";
import { showTraffic } from "./traffic.js";

attempt(() => Promise.all([startPeers(), startReceiving()]))();
poll(() => Promise.all([showListener(), showTraffic()]));
