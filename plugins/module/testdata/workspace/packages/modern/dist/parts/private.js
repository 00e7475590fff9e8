export default "private";
