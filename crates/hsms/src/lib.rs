//! HSMS (SEMI E37) links and GEM (SEMI E30) for host and equipment.
