export const model = 'claude-sonnet-4-5'
export const lookupDescription = 'Gives the items of an order.'
