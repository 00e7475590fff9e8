export default "part a";
