export default "modern";
