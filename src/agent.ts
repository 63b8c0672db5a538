export type { DescribedCall, WireCall } from './marks/bridge.js'
export {
  evalOutput,
  evalValue,
  optimizable,
  prompt,
  recordModelCall,
  retrieved,
  thread,
  tool,
} from './marks/marks.js'
