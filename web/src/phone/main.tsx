import "../ui/index.css";
