export const n = 41; export default "n";
