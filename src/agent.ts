export type { DescribedCall, WireCall } from './capture/bridge.js'
export {
  evalOutput,
  evalValue,
  optimizable,
  prompt,
  recordModelCall,
  retrieved,
  thread,
  tool,
} from './capture/marks.js'
