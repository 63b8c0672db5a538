export { scriptedProvider } from './testing/provider.js'
export type {
  RawReply,
  Script,
  ScriptedProvider,
  ScriptedProviderOptions,
  ScriptedReply,
  ScriptedRequest,
  ScriptedToolCall,
  ScriptedUsage,
  StructuredReply,
} from './testing/types.js'
