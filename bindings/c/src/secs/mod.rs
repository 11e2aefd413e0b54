mod message;
mod options;
mod parse;
mod print;
